"""`guided` beside the simple methods, on synthetic generators; then its forecasts and its diagnosis
on the same studies. Each study starts cold: 64 prompts, 16 decodes each, 4 at a time."""

import argparse
from collections import Counter

import latent_scout
from guided_studies import calibration, run, saving, simple
from guided_worlds import UNSEEN, WORLDS
from harness import table

MAPS = {(True, True): "shared", (True, False): "own", (False, False): "none"}
NAMES = {True: "shared", False: "own"}


def best_simple(scout, world, seeds):
    runs = {
        "iid": [simple(world, seed) for seed in seeds],
        "qmc": [run(scout, world, seed, method="qmc") for seed in seeds],
        "1.5 × iid": [simple(world, seed, widening=1.5) for seed in seeds],
        "replay": [simple(world, seed, replay=True) for seed in seeds],
    }
    savings = {name: saving(world, each) for name, each in runs.items()}
    best = max(savings, key=savings.get)
    return "{:.2f} ± {:.2f} {}".format(*savings[best], best)


def verdicts(scout, runs):
    found = [scout.study(each.name).report()["diagnosis"] for each in runs]
    maps = Counter(
        MAPS.get((d["depends_on_latent"], d["shared_between_prompts"]), "?") for d in found
    )
    names = Counter(NAMES.get(d["names_shared"], "?") for d in found)
    return [", ".join(f"{word} {n}" for word, n in each.most_common()) for each in (maps, names)]


def main():
    worlds = WORLDS | UNSEEN
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=8)
    parser.add_argument("--world", action="append", choices=worlds, help="default: all")
    args = parser.parse_args()
    seeds, everything = range(100, 100 + args.repeats), []

    def row(name):
        with latent_scout.local() as scout:
            runs = [run(scout, worlds[name], seed) for seed in seeds]
            everything.extend(runs)
            guided = "{:.2f} ± {:.2f}".format(*saving(worlds[name], runs))
            return name, guided, best_simple(scout, worlds[name], seeds), *verdicts(scout, runs)

    header = "generator", "`guided`", "best simple method", "map found", "names found"
    table(header, map(row, args.world or worlds))
    for kind in ("p_new", "chance"):
        if forecasts := [forecast for each in everything for forecast in getattr(each, kind)]:
            rows = [(f"{said:.2f}", f"{seen:.2f}", n) for said, seen, n in calibration(forecasts)]
            table((f"`{kind}`", "seen", "forecasts"), rows)


if __name__ == "__main__":
    main()
