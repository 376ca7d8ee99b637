"""The samplers. NumPy and SciPy only: no I/O, and all randomness comes from a `Stream`."""
