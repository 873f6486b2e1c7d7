"""Tables of categories with planted classes."""
