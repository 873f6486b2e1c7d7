"""Frequent patterns of a table of categories, for CPC and CPCQ alike."""
