"""Modules: a signed weight for each of some rows, times a template, added to the background.

`search` fits them in turns with the noise, from `seeds`. A `layer` holds the whitened residuals
and refits one module against the others, by `two_groups`. `boxes` says which cells one is on.
"""
