"""The sampler that learns from labels, and what else a study's labels can tell."""

from latent_scout.sampling.guided.diagnosis import diagnose, label_directions
from latent_scout.sampling.guided.model import (
    FORECASTER,
    Model,
    calibration,
    fit,
    p_new,
    refit_counts,
)
from latent_scout.sampling.guided.sampler import GUIDED

__all__ = [
    "FORECASTER",
    "GUIDED",
    "Model",
    "calibration",
    "diagnose",
    "fit",
    "label_directions",
    "p_new",
    "refit_counts",
]
