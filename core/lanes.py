"""A vector of floats for numba kernels."""
