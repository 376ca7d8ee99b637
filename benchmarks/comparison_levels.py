"""Whether the p-values and intervals of a comparison hold their levels.

python benchmarks/comparison_levels.py [--runs 30] [--generators sum_d8 grid_d2 …]

Each method is run many times on the same 64 prompts, with other seeds. Sides are then drawn from
those runs at random, with replacement, so the truth is exactly what all the runs together give.
"""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

import latent_scout
from harness import table
from latent_scout.coverage.comparison import compare
from latent_scout.coverage.curves import Curves
from latent_scout.lab.evaluation.arms import Arm
from latent_scout.lab.evaluation.sources import ServiceSource
from latent_scout.lab.evaluation.subject import Subject
from latent_scout.lab.evaluation.trial import Plan, run_trial
from latent_scout.lab.sequences import load

BUDGET, PATIENCE = 16, 4
PLANS = {"guided": Plan(budget=BUDGET), "iid": Plan(budget=192, batch=192)}
# Each side's kind and number of runs.
CASES = [
    ("iid", 1, "iid", 1),
    ("guided", 1, "guided", 1),
    ("guided, trusting its prompts", 1, "guided, trusting its prompts", 1),
    *(("guided", runs, "guided", runs) for runs in (2, 3, 5)),
    *(("guided", runs, "iid", 1) for runs in (2, 5)),
    ("iid, stopping early", 1, "iid", 1),
    ("guided, stopping early", 5, "iid", 1),
]
COLUMNS = (
    "Clear verdict",
    "Given",
    "p < 0.05",
    "Gap held",
    "Saving held",
    "Curve held",
    "Solved held",
)


def real_runs(scout, name, count):
    task, dim = name.split("_d")
    subject, runs = Subject(name, load(task, int(dim))), defaultdict(list)
    for method, plan in PLANS.items():
        for seed in range(count):
            study = scout.study(f"{name}-{method}-{seed}")
            source = ServiceSource(study, subject, Arm(method, method), seed)
            trial = run_trial(subject, source, subject.prompts[:64], plan, seed, lambda n: None)
            curves = dict(enumerate(trial.curves.values()))
            runs[method].append(Curves.by_prompt(curves, linked=method == "guided"))
    return runs


def with_variants(runs):
    trusted = [replace(run, linked=False) for run in runs["guided"]]
    stopping = {f"{name}, stopping early": list(map(stopped, own)) for name, own in runs.items()}
    return {**runs, **stopping, "guided, trusting its prompts": trusted}


def stopped(run):
    """A prompt stops once a few decodes in a row have found nothing new."""
    table = run.at(range(1, BUDGET + 1))
    stale = table[:, PATIENCE:] == table[:, :-PATIENCE]
    return replace(run, lengths=np.where(stale.any(1), stale.argmax(1) + PATIENCE + 1, BUDGET))


def outcomes(own, own_count, other, other_count, trials, rng):
    """For each of `COLUMNS`, whether it came true in each trial that gave the figure."""
    k = None if np.ptp(own[0].lengths) else BUDGET
    truth, seen = compare(Curves.pooled(own), Curves.pooled(other), k), defaultdict(list)
    for _ in range(trials):
        sides = [
            Curves.pooled([runs[i] for i in rng.integers(len(runs), size=count)])
            for runs, count in ((own, own_count), (other, other_count))
        ]
        for column, outcome in judge(compare(*sides, k), truth).items():
            seen[column].append(outcome)
    return seen


def judge(result, truth):
    def holds(estimate, value):
        return (
            estimate["low"] <= value <= (np.inf if estimate["high"] is None else estimate["high"])
        )

    unequal = truth["equal_total"]
    test, true_test = (one["equal_total" if unequal else "test"] for one in (result, truth))
    judged = {"Clear verdict": result["verdict"] != "unclear", "Given": test["p_value"] is not None}
    if not judged["Given"]:
        return judged
    saving, true_saving = ((one["equal_total"] or one)["saving"] for one in (result, truth))
    judged |= {
        "p < 0.05": test["p_value"] < 0.05,
        "Gap held": holds(test["difference"], true_test["difference"]["mean"]),
        "Saving held": holds(saving, true_saving["value"]),
    }
    if not unequal:
        points = zip(result["curves"]["study"], truth["curves"]["study"], strict=True)
        judged["Curve held"] = [holds(point, true["mean"]) for point, true in points]
        solved, true_solved = result["solved"]["difference"], truth["solved"]["difference"]
        judged["Solved held"] = holds(solved, true_solved["mean"])
    return judged


def shares(seen):
    """A curve is judged at its worst k."""
    return {column: float(np.mean(values, axis=0).min()) for column, values in seen.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=30, help="of each method on each generator")
    parser.add_argument("--trials", type=int, default=500, help="comparisons of each kind")
    parser.add_argument("--generators", nargs="+", default=["sum_d8", "sort_d64", "grid_d2"])
    args = parser.parse_args()
    threadpool_limits(1)
    rng = np.random.default_rng(0)
    with latent_scout.local() as scout:
        for name in args.generators:
            runs, rows = with_variants(real_runs(scout, name, args.runs)), []
            for own, n, other, m in CASES:
                found = shares(outcomes(runs[own], n, runs[other], m, args.trials, rng))
                cells = [f"{found[column]:.1%}" if column in found else "" for column in COLUMNS]
                rows.append([f"{n} {own} against {m} {other.split(',')[0]}", *cells])
            table([name, *COLUMNS], rows)


if __name__ == "__main__":
    main()
