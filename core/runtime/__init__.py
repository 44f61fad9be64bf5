"""How work is run: progress and threads, compiled kernels, memory, and images block by block."""
