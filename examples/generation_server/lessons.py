"""The latent's training data: the model's own correct solutions, with their labels and styles."""

import ast
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from problems import Problem
from solver import Solution

MAX_LABELS = 16
ENOUGH = 30  # a label with fewer programs than this gets less than its equal share of training


@dataclass(frozen=True)
class Lesson:
    problem: Problem
    tokens: list[int]
    label: int
    style: list[float]
    weight: float


def prepare(samples: list[tuple[Problem, Solution]], styles: int) -> tuple[list[str], list[Lesson]]:
    """The labels that most problems have, and a lesson for each distinct program with one."""
    copies = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for problem, solution in samples:
        if (label := solution.labels["strategy"]) is not None:
            copies[label][problem][solution.labels["program"]].append(solution)
    spread = Counter({label: len(by_problem) for label, by_problem in copies.items()})
    labels = sorted(label for label, _ in spread.most_common(MAX_LABELS))
    return labels, [
        lesson
        for number, label in enumerate(labels)
        for lesson in _lessons_of(number, copies[label], styles)
    ]


def _lessons_of(
    label: int, copies: dict[Problem, dict[str, list[Solution]]], styles: int
) -> list[Lesson]:
    rows = [(problem, same) for problem in copies for same in copies[problem].values()]
    shortest = [min(same, key=lambda solution: len(solution.tokens)) for _, same in rows]
    siblings = np.array([[problem is other for other, _ in rows] for problem, _ in rows])
    shares = siblings * np.sqrt([len(same) for _, same in rows])
    shares /= shares.sum(1, keepdims=True)
    weights = shares.diagonal() * np.sqrt(siblings.sum(1))
    weights *= min(1, len(rows) / ENOUGH) ** 0.5 / weights.sum()

    # A style is a main way in which solutions to the same problem differ.
    edges = [_edges(solution.program) for solution in shortest]
    every_edge = sorted(set().union(*edges))
    features = np.array([[edge in own for edge in every_edge] for own in edges], float)
    places, spreads, _ = np.linalg.svd(features - shares @ features, full_matrices=False)
    places = np.pad(places * (spreads > 1e-6), [(0, 0), (0, styles)])[:, :styles]
    places = (places * np.sqrt(len(rows))).clip(-2, 2)
    return [
        Lesson(problem, solution.tokens, label, place.tolist(), weight)
        for (problem, _), solution, place, weight in zip(
            rows, shortest, places, weights, strict=True
        )
    ]


def _edges(program: str) -> set[tuple[str, str]]:
    """Which kinds of syntax node lie directly under which."""
    return {
        (type(parent).__name__, type(child).__name__)
        for parent in ast.walk(ast.parse(program))
        for child in ast.iter_child_nodes(parent)
    }
