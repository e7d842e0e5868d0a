"""Kernels that Numba compiles. Only World.add_kernel imports this, and with it Numba."""
