"""The background: what each cell would cost to describe if there were no patterns.

`values` settles the working scale, `levels` takes out levels and scales, `floors` allows for
censored rows, and `noise` takes out what the columns share. Modules add to all that. What is left
has a `shape`, in which common values and bands have their `frequencies`; and `ties` caps the cost
of values that repeat in a row or column.
"""
