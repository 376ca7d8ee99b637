"""Jobs that share a commit get what they would get alone, and a bad one harms no other."""

from contextlib import closing

import numpy as np
import pytest

from latent_scout.engine.core import Engine
from latent_scout.engine.job import Job, Retry
from latent_scout.engine.steps import drawing, labelling, opening
from latent_scout.engine.steps.verdicts import Verdicts
from latent_scout.log.config import Stated
from latent_scout.sampling.router_forms import RouterForm
from latent_scout.settings import Settings

STUDIES = {"a": "one", "b": "one", "c": "two"}


@pytest.fixture
def engine(store):
    with closing(Engine(Settings(store=store))) as engine:
        form = RouterForm.of(np.zeros(2), "std", np.ones(2))
        for id, study in STUDIES.items():
            asked = opening.Opening(study, [id], [None], form, Stated("iid"))
            engine.run(
                Job([id], lambda work, asked=asked: opening.open_one(work, asked), list, study)
            )
        yield engine


def drawn_ids(outcomes):
    return list(outcomes[0].round.batches[-1].ids)


def draw(id, n=1, reply=drawn_ids, retry=None, **options):
    options = drawing.DrawOptions(n, **options)
    return Job([id], lambda work: drawing.draw_for_session(work, id, options), reply, retry=retry)


def label(id, sample):
    def step(work):
        return labelling.label(work, work.session(id), Verdicts.of([sample], [("x",)]), False)

    return Job([id], step, lambda outcomes: outcomes[0].summary()["labelled"])


def test_a_refusal_a_twin_and_a_slow_job_are_left_out(engine):
    retry, slow = Retry(b"key", b""), {"method": "kernel_sir", "params": {"candidate_count": 65536}}
    jobs = [draw("a", 2), label("a", 9), draw("a", retry=retry), draw("a", retry=retry)]
    jobs += [label("a", 2), draw("b", 64, **slow), draw("c"), draw("unknown")]
    replies = engine.run_together(jobs)
    assert [replies.get(job) for job in jobs] == [[0, 1], None, [2], None, 1, None, [0], None]
    assert [engine.run(job) for job in (jobs[3], draw("a"), draw("b"))] == [[2], [3], [0]]


def test_a_job_that_fails_halfway_leaves_no_trace(engine):
    jobs = [draw("a"), draw("b", reply=lambda outcomes: 1 / 0), draw("c")]
    assert engine.run_together(jobs) == {jobs[2]: [0]}
    assert [engine.run(draw(id)) for id in "abc"] == [[0], [0], [1]]


def test_a_group_that_loses_a_race_changes_nothing(engine, store):
    with closing(Engine(Settings(store=store))) as other:
        overtaken = draw("a", reply=lambda outcomes: other.run(draw("a")))
        assert engine.run_together([overtaken, draw("c")]) == {}
    assert [engine.run(draw(id)) for id in "ac"] == [[1], [0]]
