import re

import numpy as np
import pytest

from latent_scout.lab.sequences.tasks import BY_NAME

every_task = pytest.mark.parametrize("task", BY_NAME.values(), ids=BY_NAME)


def solutions(name, problem):
    task = BY_NAME[name]
    return {label: task.render(problem, trace) for trace, label in task.parser(problem).items()}


def test_every_sum_uses_each_digit_once_and_adds_correctly():
    for problem in BY_NAME["sum"].held_out:
        for text in solutions("sum", problem).values():
            pool = list(problem)
            for step in text.split(", "):
                left, right, result = map(int, re.split("[+=]", step))
                assert left + right == result
                pool.remove(left)
                pool.remove(right)
                pool.append(result)
            assert pool == [sum(problem)]


def test_every_sort_ends_sorted():
    for problem in BY_NAME["sort"].held_out:
        for text in solutions("sort", problem).values():
            assert [int(digit) for digit in text.split(" → ")[-1]] == sorted(problem)


def test_every_walk_reaches_the_goal():
    for problem in BY_NAME["grid"].held_out:
        for text in solutions("grid", problem).values():
            x = problem[0] + text.count("E") - text.count("W")
            y = problem[1] + text.count("N") - text.count("S")
            assert (x, y) == problem[2:]


@pytest.mark.parametrize(
    ("name", "problem", "strategy", "text"),
    [
        ("sum", (3, 9, 1, 4), "largest_first", "9+4=13, 13+3=16, 16+1=17"),
        ("sum", (3, 9, 1, 4), "outside_in", "3+4=7, 9+1=10, 7+10=17"),
        ("grid", (1, 5, 5, 3), "horizontal_dogleg", "E E S S E E"),
        ("grid", (1, 5, 5, 3), "diagonal_last", "E E SE SE"),
        ("sort", (3, 2, 1, 5, 4), "bubble", "32154 → 23154 → 21354 → 21345 → 12345"),
        ("sort", (3, 2, 1, 5, 4), "insertion", "32154 → 23154 → 21354 → 12354 → 12345"),
        ("sort", (3, 2, 1, 5, 4), "select_largest", "32154 → 32145 → 12345"),
    ],
)
def test_strategies_do_what_their_names_say(name, problem, strategy, text):
    task = BY_NAME[name]
    assert task.render(problem, task.strategies[strategy](problem)) == text


@every_task
def test_held_out_prompts_tell_all_strategies_apart(task):
    for problem in task.held_out:
        parser = task.parser(problem)
        assert list(parser.values()) == list(task.strategies)
        for trace in parser:
            assert len(trace) < task.max_tokens
            assert all(0 < token < task.vocabulary for token in trace)
            assert trace[:-1] not in parser


@every_task
def test_training_leaves_out_the_held_out_prompts_and_is_skewed(task):
    training = task.training()
    assert len(set(task.held_out)) == 256
    assert len(training) > 1000
    assert not set(training) & set(task.held_out)
    shares = task.shares(training)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert shares.mean(axis=0).max() > 0.35
    assert shares.mean(axis=0).min() < 0.01
