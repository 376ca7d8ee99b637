"""The sampling methods: NumPy and SciPy, with no I/O. These names are for writing one."""

from latent_scout.sampling.base import Context, Draws, Evidence, Learner, Method, parameter

__all__ = ["Context", "Draws", "Evidence", "Learner", "Method", "parameter"]
