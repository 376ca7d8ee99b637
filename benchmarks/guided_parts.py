"""What each part of `guided` is worth: the saving with that part turned off, and all others on."""

import argparse
from unittest.mock import patch

import numpy as np

import latent_scout
from guided_studies import run, saving
from guided_worlds import WORLDS, Trained
from harness import table
from latent_scout.sampling.guided import tuning


def without_term(term):
    return {"tuning.WEIGHTS": tuple(w * (i != term) for i, w in enumerate(tuning.WEIGHTS))}


PARTS = {
    "nothing": {},
    "names": {"samples._names_agree": lambda *args: False},
    "kinds": without_term(1),
    "crowding": {"tuning.CROWDING": 0},
    "radius term": without_term(4),
    "learned weights": {"tuning.DOUBTS": (1e-6,) * len(tuning.DOUBTS)},
    "misses": {"tuning.MISS": 0},
    "router's axes": {"tuning.SPARE": 1e-3},
    "widening": {"tuning.WIDENING": (1, 1)},
    "whole anchors": {"frame.Frame.to_u": lambda frame, router, x: router.unpad(0 * x)},
    "filling": {"tuning.FILLING": 1e-3},
    "forgetting": {"model.last_change": lambda *args: 0},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=4)
    seeds = range(parser.parse_args().repeats)
    worlds = {name: WORLDS[name] for name in ("d=64", "own map for each prompt", "drifting map")}
    worlds |= {"grid_d8": Trained("grid", 8), "sum_d64, own labels": Trained("sum", 64, True)}

    def row(part):
        for name, value in PARTS[part].items():
            patch(f"latent_scout.sampling.guided.{name}", value).start()
        with latent_scout.local() as scout:
            cells = [saving(w, [run(scout, w, seed) for seed in seeds]) for w in worlds.values()]
        patch.stopall()
        mean = np.exp(np.log(cells)[:, 0].mean())
        return part, *("{:.2f} ± {:.2f}".format(*cell) for cell in cells), f"{mean:.2f}"

    table(("turned off", *worlds, "geometric mean"), map(row, PARTS))


if __name__ == "__main__":
    main()
