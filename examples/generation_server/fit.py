"""Fit a latent to a model's own correct solutions. The model's weights do not change."""

import argparse
import sys
from pathlib import Path
from typing import Any

import problems
import torch
from labels import add_labeller_option, labellers
from language_model import LanguageModel
from latent import STYLES, Latent
from lessons import prepare
from problems import Problem
from solver import Solution, Solver

SAMPLES, STEERED_SAMPLES = 64, 4  # a problem; and a problem and label
BATCH, LEARNING_RATE = 32, 0.01
STYLE_SCALE = 0.3  # styles have the least data, and overfit first
CARRIED_OVER = 0.6  # of the first round's vectors

Samples = list[tuple[Problem, Solution]]


def fit(solver: Solver, tasks: list[Problem], steps: int) -> Latent:
    """Train on temperature samples; then on steered samples too, which have more rare labels."""
    samples = _sample(solver, tasks, SAMPLES, temperature=1.0)
    first = _train(solver.model, samples, steps, LEARNING_RATE, {})
    each_label = first.centres.repeat(STEERED_SAMPLES, 1, 1)
    steering = each_label.repeat(len(tasks), 1, 1)
    samples += _sample(solver, tasks, len(each_label), temperature=0.8, steering=steering)
    start = dict(zip(first.labels, first.centres * CARRIED_OVER, strict=True))
    return _train(solver.model, samples, steps, LEARNING_RATE / 2, start)


def _sample(solver: Solver, tasks: list[Problem], n: int, **decoding: Any) -> Samples:
    rows = [task for task in tasks for _ in range(n)]
    print(f"Decoding {len(rows):,} solutions", flush=True)
    solutions = solver.solve(rows, **decoding)
    print(f"They have {sum(len(solution.tokens) for solution in solutions):,} tokens", flush=True)
    return list(zip(rows, solutions, strict=True))


def _train(
    model: LanguageModel, samples: Samples, steps: int, rate: float, start: dict[str, torch.Tensor]
) -> Latent:
    labels, lessons = prepare(samples, STYLES)
    if not lessons:
        sys.exit("No sample passed its tests, so there is nothing to learn from.")
    print(
        f"Training on {len(lessons):,} distinct correct programs: {', '.join(labels)}", flush=True
    )
    shared = torch.zeros(model.steering_shape)
    own = torch.stack([start.get(label, shared) for label in labels])
    styles = torch.zeros(len(labels), STYLES, *shared.shape)
    optimizer = torch.optim.Adam(
        map(torch.Tensor.requires_grad_, (shared, own, styles)), betas=(0.8, 0.95)
    )
    weights = torch.tensor([lesson.weight for lesson in lessons])

    def latent() -> Latent:
        return Latent(model.name, labels, shared + own, styles * STYLE_SCALE)

    for step in range(steps):
        batch = [lessons[index] for index in weights.multinomial(BATCH, replacement=True)]
        batch.sort(key=lambda lesson: len(lesson.tokens))
        for half in (batch[: BATCH // 2], batch[BATCH // 2 :]):  # short and long, to pad less
            codes = zip(*((lesson.label, 1.0, lesson.style) for lesson in half), strict=True)
            steering = latent().steering(*map(torch.tensor, codes))
            prompts = [lesson.problem.prompt() for lesson in half]
            model.loss(prompts, steering, [lesson.tokens for lesson in half]).backward()
        optimizer.param_groups[0]["lr"] = rate * min(1, 2 * (1 - step / steps))
        optimizer.step()
        optimizer.zero_grad()
    with torch.no_grad():
        return latent()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the file to write")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--problems", type=Path, default=problems.FIT)
    add_labeller_option(parser)
    parser.add_argument("--steps", type=int, default=40, help="of each of the two trainings")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if not args.out.parent.is_dir():
        parser.error(f"there is no folder {args.out.parent}")
    tasks = problems.load(args.problems)
    torch.manual_seed(args.seed)
    solver = Solver(LanguageModel(args.model), labellers(args.labeller))
    fit(solver, tasks, args.steps).save(args.out)


if __name__ == "__main__":
    main()
