"""What `guided` does for its users, through the engine, on the generators of its benchmark."""

from dataclasses import replace
from functools import cache
from itertools import count
from zlib import crc32

import numpy as np
import pytest

import latent_scout
from guided_studies import calibration, found, run, simple
from guided_worlds import WORLDS, World

PROMPTS = 32
PLAIN = WORLDS["plain"]


@pytest.fixture(scope="module")
def scout():
    with latent_scout.local() as client:
        yield client


@pytest.fixture(scope="module")
def study_of(scout):
    return cache(lambda name, seed=0: run(scout, WORLDS[name], seed, range(PROMPTS)))


@pytest.fixture
def new_session(scout, study_of, request):
    """A prompt that the plain study has not seen, whichever tests have run."""
    prompts = count(1000 + crc32(request.node.name.encode()))

    def open_one(**options):
        mu, std = PLAIN.router(prompt := next(prompts))
        options |= {"seed": 0}
        return scout.session(prompt, mu=mu, std=std, study=study_of("plain").name, **options)

    return open_one


def targets(draw):
    return [each["target"] for each in draw.diagnostics]


def by_iid(world, first=0):
    return np.mean([found(simple(world, seed).labels[first:PROMPTS]) for seed in range(8)])


@pytest.mark.parametrize(
    ("name", "seeds", "more"),
    [
        ("plain", 1, 1.3),
        ("map moves with mu", 1, 0.7),
        ("d=64", 3, 1.0),
        ("own labels for each prompt", 3, 0.5),
        ("own map for each prompt", 2, -0.15),
        ("own maps, d=64", 3, -0.2),
        ("latent ignored", 1, -0.4),
    ],
)
def test_labels_found_in_eight_decodes_beside_iid(study_of, name, seeds, more):
    mean = np.mean([found(study_of(name, seed).labels) for seed in range(seeds)])
    assert mean > by_iid(WORLDS[name]) + more


def test_a_warm_start_is_good_at_once_and_gives_way_if_the_map_has_changed(scout, study_of):
    old = study_of("plain").name
    assert found(run(scout, PLAIN, 1, range(40, 46), warm_from=old).labels) > by_iid(PLAIN) + 1.5
    changed = replace(PLAIN, seed=5)
    later = run(scout, changed, 1, range(PROMPTS), warm_from=old).labels[PROMPTS // 2 :]
    assert found(later) > by_iid(changed, PROMPTS // 2) + 1


def test_a_batch_and_pending_samples_aim_at_different_labels(new_session):
    session = new_session()
    assert len({*targets(session.next(3)), *targets(session.next(2))}) == 5


def test_a_failed_sample_is_aimed_again(new_session):
    session = new_session()
    first = session.next(3)
    session.label([], [], failed=first.ids)
    assert set(targets(session.next(3))) & set(targets(first))


def test_declared_strategies_come_first(new_session):
    assert set(targets(new_session(strategies=["s3", "s6"]).next(2))) == {"s3", "s6"}


def test_a_target_is_hit_far_more_often_than_by_chance(new_session):
    rng, hits = np.random.default_rng(0), []
    for _ in range(8):
        session = new_session()
        draw = session.next(4, params={"target": "s4"})
        assert targets(draw) == ["s4"] * 4
        assert not draw.notes
        hits += [label == "s4" for label in PLAIN.decode(session.prompt, draw.z, rng)]
    by_chance = np.mean([label == "s4" for row in simple(PLAIN, 0).labels for label in row])
    assert np.mean(hits) > 6 * by_chance


def test_an_unknown_target_is_noted_and_then_sought_near_the_sessions_own_hit(scout):
    session = scout.session(mu=np.zeros(8), std=1, params={"target": 7}, seed=0)
    draw = session.next(4)
    assert "too little about the target '7'" in draw.notes[0]
    session.label(draw, [1, 7, None, 2])
    again = session.next(20)
    assert "own samples" in again.notes[0]
    assert np.linalg.norm(again.z - draw.z[1], axis=1).mean() < 1.3  # unrelated ones: 4


@pytest.mark.parametrize("study", ["long", None])
def test_with_nothing_left_to_find_it_keeps_to_valid_decodes(scout, study):
    world, rng, labels = World(wall=1.0), np.random.default_rng(0), []
    mu, std = world.router(0)
    session = scout.session(mu=mu, std=std, study=study, seed=0)
    for _ in range(20):
        draw = session.next(16)
        labels += world.decode(0, draw.z, rng)
        session.label(draw, labels[-16:])
    by_chance = np.mean([label is None for row in simple(world, 0).labels for label in row])
    assert labels[-96:].count(None) / 96 < 0.5 * by_chance


def test_a_router_of_rank_one_never_gets_the_same_latent_twice(scout):
    study, cov = scout.study("rank-1"), np.outer([1.0, 2, 0, 1], [1, 2, 0, 1])
    for prompt in range(4):
        drawn = []
        for _ in range(4):
            draw = study.next([prompt], mu=np.zeros(4), cov=cov, n=8, seed=0)
            study.label(draw, (draw.z[..., 0] > 1).astype(int))
            drawn += draw.z[0, :, 0].tolist()
        assert len(set(drawn)) == 32


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("plain", (True, True, True)),
        ("map moves with mu", (True, True, True)),
        ("own labels for each prompt", (True, True, False)),
        ("own map for each prompt", (True, False, None)),
        ("latent ignored", (False, False, None)),
    ],
)
def test_diagnosis(scout, study_of, name, expected):
    said = scout.study(study_of(name).name).report()["diagnosis"]
    assert (
        said["depends_on_latent"],
        said["shared_between_prompts"],
        said["names_shared"],
    ) == expected
    assert sum(each["count"] for each in said["invalid_by_radius"]) == 16 * PROMPTS
    if name == "plain":
        assert said["directions"] in (3, 4, 5)


def test_diagnosis_reports_invalid_tails_and_withholds_a_verdict_on_little_data(scout):
    def diagnosis(name, prompts):
        study = run(scout, WORLDS[name], 0, range(prompts), method="iid").name
        return scout.study(study).report()["diagnosis"]

    assert "invalid rate rises" in diagnosis("own maps, invalid tails", 16)["findings"][-1]
    assert diagnosis("latent ignored", 6)["depends_on_latent"] is None


@pytest.mark.parametrize("kind", ["p_new", "chance"])
def test_forecasts_made_beforehand_come_true_as_often_as_they_say(study_of, kind):
    runs = [
        study_of(name, seed) for name in ("d=64", "own labels for each prompt") for seed in range(3)
    ]
    bins = calibration([f for each in (study_of("plain"), *runs) for f in getattr(each, kind)])
    assert sum(abs(said - seen) * n for said, seen, n in bins) < 0.07 * sum(n for *_, n in bins)
    seen_by_size = [seen for _, seen, n in bins if n >= 30]
    assert seen_by_size[-1] > seen_by_size[0] + 0.4
