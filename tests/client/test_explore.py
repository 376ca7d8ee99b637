import asyncio
import io
import sys
from collections import Counter

import httpx
import numpy as np
import pandas as pd
import pytest

from latent_scout_client import AsyncClient, Client, InvalidRequestError, TransportError

PROMPTS = [f"p{i}" for i in range(6)]
ROUTER = {"mu": np.zeros(2), "std": 1}
IID = ROUTER | {"method": "iid"}


def quadrants(z):
    return (2 * (z[:, 0] > 0) + (z[:, 1] > 0)).tolist()


class Model:
    """It keeps its batches. `spoil` may replace what one call returns."""

    def __init__(self, spoil=None, at=2):
        self.batches, self.latents, self.spoil, self.at = [], [], spoil, at

    def __call__(self, prompts, z):
        assert z.shape == (len(prompts), 2)
        self.batches.append(prompts)
        self.latents += map(tuple, z.round(9).tolist())
        results = [
            {"label": label, "output": f"{prompt} {row[0]:.6f}", "score": row[0]}
            for prompt, label, row in zip(prompts, quadrants(z), z, strict=True)
        ]
        return self.spoil(results) if self.spoil and len(self.batches) == self.at else results

    @property
    def sizes(self):
        return list(map(len, self.batches))


def labelled(scout, study):
    return [found["coverage"]["labelled"] for found in scout.sessions(study=study)]


def test_from_prompts_to_solutions(scout, study, capsys):
    handle, model = scout.study(study), Model()
    report = handle.explore(PROMPTS, model, **IID, budget=7, batch=16)
    assert model.sizes == [16, 16, 10]
    assert (report["labelled"], report["pending"], labelled(scout, study)) == (42, 0, [7] * 6)
    expected = {}
    for prompt, z in zip(np.concatenate(model.batches), model.latents, strict=True):
        key = prompt, str(quadrants(np.array([z]))[0])
        expected[key] = max(expected.get(key, -np.inf), z[0])
    best = {(row["prompt"], row["label"]): row["output"] for row in handle.best()}
    assert best == {key: f"{key[0]} {score:.6f}" for key, score in expected.items()}
    handle.explore(PROMPTS, model, **IID, budget=7)
    assert len(model.batches) == 3
    handle.explore([*PROMPTS[:2], "p0"], model, budget=9)
    assert labelled(scout, study) == [9, 9, 7, 7, 7, 7]
    assert handle.explore(PROMPTS, model, **IID, budget=1, round=3)["labelled"] == 6
    assert capsys.readouterr() == ("", "")


class TestOnOneStore:
    @pytest.fixture
    def store_kind(self):
        return "sqlite"

    def test_only_a_cold_study_starts_with_small_batches(self, scout, study):
        cold, warm, many = Model(), Model(), range(32)
        scout.study(study).explore(many, cold, **ROUTER, budget=12, batch=32)
        assert cold.sizes[0] < 32 == max(cold.sizes)
        assert cold.sizes[:-1] == sorted(cold.sizes[:-1])
        scout.study(f"{study}-2", study).explore(many, warm, **ROUTER, budget=3, batch=32)
        assert warm.sizes == [32, 32, 32]

    def test_n_limits_a_prompts_rows_in_a_batch(self, scout, study):
        scout.study(study).explore(PROMPTS, model := Model(), **IID, budget=5, n=2)
        assert [max(Counter(batch).values()) for batch in model.batches] == [2, 2, 1]

    def test_prompts_stop_once_little_is_new(self, scout, study):
        handle, model, options = scout.study(study), Model(), {"budget": 40, "stop_below": 0.1}
        handle.explore(range(12), model, **ROUTER, **options, seed=0)
        assert sum(model.sizes) < 12 * 20
        for found in scout.sessions(study=study):
            coverage = scout.get_session(found["id"]).coverage()
            assert coverage.p_new < 0.1 or coverage.labelled == 40
        handle.explore(range(12), again := Model(), **options)
        assert not again.batches

    @pytest.mark.parametrize("method", ["iid", "qmc"])
    def test_they_stop_under_a_method_that_does_not_learn_too(self, scout, study, method):
        options = ROUTER | {"method": method, "seed": 0, "budget": 64, "stop_below": 0.1}
        first, second = Model(), Model()
        scout.study(study).explore(range(8), first, **options, batch=512)
        scout.study(f"{study}-2").explore(range(8), second, **options, batch=512)
        assert sum(first.sizes) < 8 * 24
        assert first.batches == second.batches

    def test_the_report_has_the_notes_of_the_draws(self, scout, study):
        report = scout.study(study).explore(PROMPTS, Model(), **ROUTER, params={"target": "x"})
        assert sum("too little about the target" in note for note in report["notes"]) == 1

    def test_a_merge_reaches_a_warm_study_and_a_target(self, scout, study):
        old, new = scout.study(study), scout.study(f"{study}-warm", warm_from=study)
        old.explore(PROMPTS, Model(), **ROUTER, seed=0)
        scout.study(f"{study}-cold").explore(PROMPTS, Model(), **IID)
        gone, kept, *_ = sorted({row["label"] for row in old.best()})
        old.relabel({gone: kept})
        new.explore(PROMPTS, Model(), **ROUTER, budget=8, seed=1)
        assert {row["label"] for row in new.best()} == {row["label"] for row in old.best()}
        assert "merged" not in str(scout.compare(new, old)["notes"])
        assert "not merged the same" in str(scout.compare(f"{study}-cold", old)["notes"])
        draw = scout.session(**ROUTER, study=old).next(params={"target": gone})
        assert draw.diagnostics[0]["target"] == kept

    @pytest.mark.parametrize(
        ("spoil", "error", "message", "lost"),
        [
            (lambda results: 1 / 0, ZeroDivisionError, "zero", 8),
            (lambda results: next(iter(())), RuntimeError, "StopIteration", 8),
            (lambda results: results[1:], InvalidRequestError, "7 results for 8 rows", 8),
            (lambda results: [("a", "its text")] * 8, InvalidRequestError, "tuples", 8),
            (lambda results: None, InvalidRequestError, "NoneType for 8 rows", 8),
            (lambda r: [*r[:5], "", *r[6:]], InvalidRequestError, "Row 5 .* 7 of the batch's", 1),
            (lambda r: [*r[2:], {"text": "a"}, 0.5], InvalidRequestError, "keys text", 2),
            (lambda r: [r[0] | {"score": np.nan}, *r[1:]], InvalidRequestError, "finite", 1),
            (lambda r: [r[0] | {"output": "x" * 2**19}, *r[1:]], InvalidRequestError, "outputs", 1),
        ],
    )
    def test_it_goes_on_after_a_failure(self, scout, study, spoil, error, message, lost):
        model, options = Model(spoil), IID | {"budget": 4, "batch": 8}
        with pytest.raises(error, match=message):
            scout.study(study).explore(PROMPTS, model, **options)
        assert len(scout.study(study).pending()) == lost
        report = scout.study(study).explore(PROMPTS, model, **options)
        assert (report["issued"], report["pending"], labelled(scout, study)) == (24, 0, [4] * 6)
        assert (len(model.latents), len(set(model.latents))) == (24 + lost, 24)

    def test_other_prompts_and_rounds_keep_their_pending_samples(self, scout, study):
        handle = scout.study(study)
        handle.next(["p0", "other"], **IID, n=2)
        handle.next(["p0"], round=1, n=5)
        handle.explore(["p0"], model := Model(), budget=3)
        assert (model.sizes, len(handle.pending())) == ([3], 6)

    def test_prompts_reach_generate_as_given(self, scout, study):
        chat, seen = [{"role": "user", "content": "Sort it"}], []

        def generate(prompts, z):
            seen.extend(map(repr, prompts))
            for prompt in prompts:
                if isinstance(prompt, list):
                    prompt.append({"role": "assistant", "content": "changed in place"})
            return pd.DataFrame({"label": quadrants(z), "score": np.nan})

        scout.study(study).next(["7"], **IID)
        scout.study(study).explore([chat, 7], generate, **IID, budget=2, batch=3)
        assert Counter(seen) == {repr(chat): 2, "7": 2}
        assert [found["prompt"] for found in scout.sessions(study=study)] == ["7", chat]

    def test_bad_arguments_make_no_study(self, scout, study):
        for name, value in [("budget", 0), ("batch", 2.5), ("n", 0), ("stop_below", 5)]:
            with pytest.raises(InvalidRequestError, match=name):
                scout.study(study).explore(PROMPTS, Model(), **IID, **{name: value})
        with pytest.raises(InvalidRequestError, match="prompts"):
            scout.study(study).explore([], Model(), **IID)
        assert not scout.sessions(study=study)


@pytest.mark.parametrize("error", [httpx.ReadError("away"), KeyboardInterrupt()])
def test_a_batch_that_could_not_be_sent_is_not_decoded_again(sqlite_server, study, error):
    def interrupt(request):
        if request.url.path.endswith("/labels") and failures:
            raise failures.pop()

    failures, model, hooks = [error], Model(), {"request": [interrupt]}
    with Client(sqlite_server.url, verify=False, retry_for=0, event_hooks=hooks) as scout:
        with pytest.raises((TransportError, KeyboardInterrupt)):
            scout.study(study).explore(PROMPTS, model, **IID, budget=2, batch=8)
        report = scout.study(study).explore(PROMPTS, model, **IID, budget=2, batch=8)
    assert (report["labelled"], model.sizes) == (12, [8, 4])


def test_async_generate(sqlite_server, sqlite_local, study):
    async def generate(prompts, z):
        await asyncio.sleep(0)
        return quadrants(z)

    async def explore():
        async with AsyncClient(sqlite_server.url, verify=False) as scout:
            await scout.study(study).explore(PROMPTS, generate, **IID, budget=2)
            return await scout.study(study).explore(PROMPTS, Model(), budget=3)

    assert asyncio.run(explore())["labelled"] == 18
    with pytest.raises(InvalidRequestError, match="AsyncClient"):
        sqlite_local.study(study).explore(PROMPTS, generate, **IID)


def test_a_terminal_shows_progress(sqlite_local, study, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    sqlite_local.study(study).explore(PROMPTS, lambda p, z: ["a"] * len(p), **IID, budget=2)
    first, *_, last = terminal.getvalue().split("\r")[1:]
    assert " 0/12" in first
    assert "12/12, 1.00 strategies a prompt" in last
    assert last.endswith("\n")
