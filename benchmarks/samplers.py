"""CPU time of one draw, beside a literal NumPy version of the same formula."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import time
from functools import partial

import numpy as np

import literal_methods as literal
from latent_scout.sampling.base import Context
from latent_scout.sampling.history import History
from latent_scout.sampling.methods import METHODS
from latent_scout.sampling.router import Router
from latent_scout.sampling.stream import Stream

LITERAL = {
    "elliptical": literal.elliptical,
    "elliptical_angular": partial(literal.elliptical, angular=True),
    "kernel_reweighted": literal.kernel_reweighted,
    "kernel_sir": literal.kernel_sir,
}
DRAWS = 16  # the history grows by this much during one trial, for both sides


def trial(name, dim, length, seed):
    """Seconds a draw: ours, and the literal version's on the very same histories."""
    method, rng = METHODS[name], np.random.default_rng(seed)
    context = Context(Router(np.zeros(dim), np.ones(dim)), Stream(seed), History(dim))
    params = method.params()
    context.history.extend(rng.standard_normal((length - 1, dim)))
    context.history.extend(
        method.draw(context, params, 1).u
    )  # as in a session that has been drawing all along
    started = time.process_time()
    for _ in range(DRAWS):
        context.history.extend(method.draw(context, params, 1).u)
    middle, history = time.process_time(), context.history.u
    for extra in range(DRAWS):
        LITERAL[name](rng, history[: length + extra])
    return (middle - started) / DRAWS, (time.process_time() - middle) / DRAWS


def measure(name, dim, length):
    deadline, times = time.process_time() + 0.4, []
    while time.process_time() < deadline:
        times.append(trial(name, dim, length, seed=len(times)))
    return np.median(times, axis=0) * 1e6


def main():
    dims = (2, 4, 6, 8, 64, 256, 1024)
    print("256 samples of history: µs a draw (times faster than the literal version)\n")
    print("| method | " + " | ".join(f"d={dim}" for dim in dims) + " |")
    print("|---" * (len(dims) + 1) + "|")
    for name in LITERAL:
        cells = (measure(name, dim, 256) for dim in dims)
        print(f"| `{name}` | " + " | ".join(f"{a:.0f} ({b / a:.1f}×)" for a, b in cells) + " |")
    print("\nµs a draw at d=8, with 256, 2,560 and 25,600 samples of history\n")
    for name in LITERAL:
        print(name, [round(measure(name, 8, length)[0]) for length in (256, 2560, 25_600)])


if __name__ == "__main__":
    main()
