"""Small trained router-generators to try the samplers on. They run on NumPy alone."""

from latent_scout.lab.sequences.generator import DIMS, TASKS, SequenceGenerator, load

__all__ = ["DIMS", "TASKS", "SequenceGenerator", "load"]
