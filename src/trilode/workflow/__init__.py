"""Load, mine, evaluate and report. Only this package joins files to miners and metrics."""
