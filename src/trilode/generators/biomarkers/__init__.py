"""Samples in classes, with markers, pseudo-class features and random features."""
