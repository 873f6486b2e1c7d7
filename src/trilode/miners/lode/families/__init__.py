"""The families of patterns. Each has its fit, its gain for a slice, its seeds and its name."""
