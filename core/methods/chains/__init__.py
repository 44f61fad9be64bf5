"""Hidden and triplet Markov chains on a Hilbert-Peano scan."""
