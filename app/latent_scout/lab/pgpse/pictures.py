"""Save a comparison's learning curves and visit maps."""

from pathlib import Path

import numpy as np

from latent_scout.lab.pgpse.protocol import Comparison
from latent_scout.views.figures.pgpse import learning_curves, visit_maps


def save_pictures(comparison: Comparison, folder: Path) -> None:
    env, trained = comparison.env, comparison.trained
    title = f"{env.name}, batch {comparison.setup.batch}"
    stem = f"{env.name}-batch{comparison.setup.batch}"
    curves = {
        name: {"Objective": each.objective, "Support": each.support}
        for name, each in trained.items()
    }
    learning_curves(curves, title).save(folder / f"{stem}-curves.png", scale_factor=2)
    cells, cell_of_state = np.unique(env.position, axis=0, return_inverse=True)
    paths = {name: cell_of_state.ravel()[each.paths] for name, each in trained.items()}
    visit_maps(paths, cells, title).save(folder / f"{stem}-visits.png", scale_factor=2)
