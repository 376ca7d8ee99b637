"""What `explore` keeps, in large batches, of the saving of one prompt at a time.

Each run is a cold `guided` study of a shipped generator. The saving at k is the number of iid
decodes that find as many strategies as each prompt's first k decodes, divided by k.
"""

import argparse
from collections import defaultdict
from itertools import groupby

import numpy as np

import latent_scout
from harness import table
from latent_scout.lab.evaluation.reference import reference_curve
from latent_scout.lab.evaluation.subject import Subject
from latent_scout.lab.evaluation.trial import Plan
from latent_scout.lab.sequences import TASKS, load

PROMPTS, BUDGET, BATCH, KS = 64, 16, 256, np.array([8, 16])


class Decoder:
    """`generate`, which keeps each prompt's labels and counts its calls."""

    def __init__(self, generator, seed):
        self.generator, self.rng = generator, np.random.default_rng(seed)
        self.labels, self.calls = defaultdict(list), 0

    def __call__(self, prompts, z):
        self.calls += 1
        labels = []
        for prompt, rows in groupby(range(len(z)), prompts.__getitem__):
            labels += (own := self.generator.decode(prompt, z[list(rows)], self.rng))
            self.labels[prompt] += own
        return labels

    def found(self):
        rows = self.labels.values()
        return [np.mean([len({*row[:k]} - {None}) for row in rows]) for k in KS]


def one_at_a_time(study, prompts, decode, mu, std, seed):
    for row, prompt in enumerate(prompts):
        for _ in range(BUDGET // 4):
            draw = study.next([prompt], mu=mu[row], std=std[row], n=4, seed=seed)
            study.label(draw, [decode([prompt] * 4, draw.z[0])])


def explore(study, prompts, decode, **options):
    study.explore(prompts, decode, budget=BUDGET, batch=BATCH, progress=False, **options)


def one_call(study, prompts, decode, **options):
    z = study.next(prompts, n=BUDGET, **options).z
    decode([prompt for prompt in prompts for _ in range(BUDGET)], np.concatenate(z))


def measure(scout, generator, runs, ways=(one_at_a_time, explore, one_call)):
    """For each way, the savings of each run at KS, and the calls of `generate` in a run."""
    prompts, subject = generator.prompts[:PROMPTS], Subject("", generator)
    mu, std = np.array([generator.router(prompt) for prompt in prompts]).swapaxes(0, 1)
    curves = [reference_curve(subject, p, Plan(reference=512), lambda _: None) for p in prompts]
    iid = np.mean(curves, axis=0)
    for way in ways:
        savings = []
        for seed in range(runs):
            study, decode = scout.study("run"), Decoder(generator, seed)
            way(study, prompts, decode, mu=mu, std=std, seed=seed)
            study.delete()
            savings.append(np.interp(decode.found(), iid, np.arange(1, len(iid) + 1)) / KS)
        yield np.array(savings), decode.calls


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=6)
    parser.add_argument("--dims", type=int, nargs="+", default=[8, 64])
    args, rows, shares = parser.parse_args(), [], []
    with latent_scout.local() as scout:
        for task, dim in ((task, dim) for task in TASKS for dim in args.dims):
            (single, _), (batched, calls), (cold, _) = measure(scout, load(task, dim), args.runs)
            shares.append([own.mean(0) / single.mean(0) for own in (batched, cold)])
            rows.append((f"{task}, d={dim}", *map(with_errors, (single, batched, cold)), calls))
    ways = "one prompt at a time", f"`explore`, batch={BATCH}", "one cold call"
    table(("saving at k=8 / k=16", *ways, "batches of `explore`"), rows)
    for way, mean, least in zip(ways[1:], np.mean(shares, 0), np.min(shares, 0), strict=True):
        print(f"{way} keeps {mean[0]:.0%} / {mean[1]:.0%}, and at least {least.min():.0%}")


def with_errors(savings):
    errors = savings.std(0, ddof=1) / np.sqrt(len(savings))
    return " / ".join(f"{m:.2f} ± {e:.2f}" for m, e in zip(savings.mean(0), errors, strict=True))


if __name__ == "__main__":
    main()
