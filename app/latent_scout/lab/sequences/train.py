"""Train the sequence generators: python -m latent_scout.lab.sequences.train --out FOLDER."""

import argparse
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
from rich.progress import Progress

from latent_scout.lab.sequences.generator import DIMS, TASKS, weights_file
from latent_scout.lab.sequences.tasks import BY_NAME


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Train a generator for each task and latent size.")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the weights")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--dims", nargs="+", type=int, default=DIMS, help="latent sizes")
    parser.add_argument("--steps", type=int, help="default: the task's own number")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(argv)
    if min(args.dims) < 1 or (args.steps is not None and args.steps < 1):
        parser.error("--dims and --steps must be 1 or more")
    if not 0 <= args.seed < 2**63:
        parser.error("--seed must be from 0 to 2**63 - 1")
    if find_spec("torch") is None:
        parser.error("training needs torch: pip install '.[train]'")
    try:
        args.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"--out must be a folder that you can write to: {error}")

    from latent_scout.lab.sequences.vae import fit

    with Progress() as progress:
        for name, dim in product(args.tasks, args.dims):
            task, path = BY_NAME[name], weights_file(args.out, name, dim)
            steps = args.steps or task.training_steps
            bar = progress.add_task(path.name, total=steps)
            model = fit(task, dim, steps, args.seed, partial(progress.advance, bar))
            np.savez_compressed(path, **model.export())  # type: ignore[arg-type]


if __name__ == "__main__":
    main()
