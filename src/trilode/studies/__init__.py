"""Benchmark studies."""
