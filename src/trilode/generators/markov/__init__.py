"""Series of states, from a checkerboard of Markov chains."""
