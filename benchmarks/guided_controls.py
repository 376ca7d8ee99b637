"""`guided` beside the methods that ignore labels, on synthetic generators; then `p_new` and the
diagnosis on the same studies. Each study starts cold: 64 prompts, 16 decodes each, 4 at a time."""

import argparse
from collections import Counter

import numpy as np

from guided_studies import Study
from guided_worlds import WORLDS
from harness import table
from latent_scout.sampling.guided import diagnose
from latent_scout.sampling.methods import METHODS

K, IID_BUDGET = 8, 256
BLIND = ("qmc", "elliptical", "elliptical_angular")
EDGES = (0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9)


def iid_curve(world):
    """Mean distinct labels after 1, 2, … iid decodes."""
    curve = np.zeros(IID_BUDGET)
    for seed in range(8):
        for session in Study(world, METHODS["iid"], seed, False).run(64, 256, 256).sessions:
            firsts = {y: i for i, labels in reversed(session.labels.items()) for y in labels}
            curve += np.bincount(list(firsts.values()), minlength=IID_BUDGET).cumsum()
    return curve / (8 * 64)


def saving(curve, studies):
    """The saving at K, and its standard error over studies."""
    found = [study.found(K).mean() for study in studies]
    mean, *each = np.interp([np.mean(found), *found], [0, *curve], range(len(curve) + 1)) / K
    return mean, np.std(each, ddof=1) / len(each) ** 0.5


def verdicts(studies):
    words = {(True, True): "shared", (True, False): "unshared", (True, None): "depends"}
    words |= {(False, False): "ignored", (None, None): "too little"}
    found = (diagnose(study.evidence()) for study in studies)
    counts = Counter(words[d["depends_on_latent"], d["shared_between_prompts"]] for d in found)
    return ", ".join(f"{word} {count}" for word, count in counts.most_common())


def calibration_rows(forecasts):
    predicted, observed = np.array(forecasts).T
    bins = np.searchsorted(EDGES, predicted)
    groups = (bins == each for each in np.unique(bins))
    return [(f"{predicted[g].mean():.2f}", f"{observed[g].mean():.2f}", g.sum()) for g in groups]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=8)
    parser.add_argument("--world", action="append", choices=WORLDS, help="default: all")
    args = parser.parse_args()
    seeds, rows, forecasts = range(args.repeats), [], []
    for name in args.world or WORLDS:
        world, curve = WORLDS[name], iid_curve(WORLDS[name])
        studies = [Study(world, seed=seed).run() for seed in seeds]
        blind = {
            method: saving(
                curve, [Study(world, METHODS[method], s, False).run(64, K, K) for s in seeds]
            )[0]
            for method in BLIND
        }
        best = max(blind, key=blind.get)
        guided = "{:.2f} ± {:.2f}".format(*saving(curve, studies))
        rows.append((name, guided, f"{blind[best]:.2f} `{best}`", verdicts(studies)))
        forecasts += [forecast for study in studies for forecast in study.forecasts]
    table(("generator", "`guided`", "best that ignores labels", "diagnoses"), rows)
    table(("`p_new`", "next draw was new", "forecasts"), calibration_rows(forecasts))


if __name__ == "__main__":
    main()
