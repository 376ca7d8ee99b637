"""What `guided` does for its users, on the synthetic generators of its benchmark."""

from collections import Counter
from copy import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.stats import chi2

from guided_studies import Study
from guided_worlds import WORLDS, World
from latent_scout.sampling import guided
from latent_scout.sampling.guided import GUIDED
from latent_scout.sampling.history import History
from latent_scout.sampling.iid import IID


@cache
def study_of(name, method=GUIDED):
    return Study(WORLDS[name], method, learns=method is GUIDED).run()


def new_session(name="plain", **options):
    """A prompt that the finished study has not seen. Nothing that it finds goes back."""
    study = copy(study_of(name))
    study.sessions = list(study.sessions)
    return replace(study.open(**options), model=study.model())


def targets(session, n):
    return [each["target"] for each in GUIDED.draw(session, GUIDED.params(), n)]


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("plain", 1.5),
        ("d=64", 1.2),
        ("routers far apart", 1.5),
        ("map moves with mu", 1.5),
        ("drifting map", 0.3),
        ("wide coordinates are idle", 0.8),
        ("30% one-off labels", 1.0),
        ("own maps, invalid tails", 0.5),
        ("own map for each prompt", -0.3),
        ("own labels for each prompt", -0.3),
        ("only one-off labels", -0.4),
        ("latent ignored", -0.4),
    ],
)
def test_labels_found_in_eight_decodes_beside_iid(name, more):
    assert study_of(name).found(8).mean() > study_of(name, IID).found(8).mean() + more


@pytest.mark.parametrize("name", ["own map for each prompt", "latent ignored"])
def test_it_stops_aiming_where_the_study_teaches_nothing(name):
    assert study_of(name).model().atlas is None


def test_a_batch_and_pending_samples_aim_at_different_labels():
    session = new_session()
    assert len({*targets(session, 3), *targets(session, 3)}) == 6


def test_a_failed_sample_is_aimed_again_and_a_found_label_is_not():
    session = new_session()
    first = targets(session, 3)
    session.failed.update({0, 1, 2})
    assert set(targets(session, 3)) & set(first)

    session = new_session()
    session.counts.update(first)
    assert not set(targets(session, 8)) & set(first)


def test_declared_strategies_come_first():
    assert set(targets(new_session(strategies=["s7", "s9"]), 2)) == {"s7", "s9"}


@pytest.mark.parametrize("in_study", [True, False])
def test_with_nothing_left_to_find_it_keeps_to_valid_decodes(in_study):
    def late_invalid(method):
        study = Study(World(wall=1.0), method, learns=in_study).run(prompts=4, budget=240, batch=8)
        return np.mean([not s.labels[i] for s in study.sessions for i in range(160, 240)])

    assert late_invalid(GUIDED) < 0.5 * late_invalid(IID)


@pytest.mark.parametrize("with_model", [True, False])
@pytest.mark.parametrize("quantile", [1e-9, 0.5, 0.9999])
def test_draws_differ_stay_inside_the_radius_and_need_only_the_stored_history(with_model, quantile):
    params, session = GUIDED.params(quantile), new_session()
    session.model = session.model if with_model else None
    GUIDED.draw(session, params, 200)
    restarted = replace(session, history=History(8), counts=Counter())
    restarted.history.extend(session.history.u)
    assert GUIDED.draw(session, params, 5) == GUIDED.draw(restarted, params, 5)
    u = session.history.u
    assert np.array_equal(u, restarted.history.u)
    assert len(np.unique(u, axis=0)) == 205
    assert np.square(u).sum(axis=1).max() <= chi2.ppf(quantile, 8) * (1 + 1e-9)


@pytest.mark.parametrize("method", [GUIDED, IID], ids=["guided", "iid"])
@pytest.mark.parametrize(
    ("name", "depends", "shared"),
    [
        ("plain", True, True),
        ("map moves with mu", True, True),
        ("own map for each prompt", True, False),
        ("latent ignored", False, False),
    ],
)
def test_diagnosis(name, depends, shared, method):
    found = guided.diagnose(study_of(name, method).evidence())
    assert (found["depends_on_latent"], found["shared_between_prompts"]) == (depends, shared)
    assert found["directions"] in ((3, 4, 5) if shared else (None,) if depends else (0,))
    assert sum(each["count"] for each in found["invalid_by_radius"]) == 1024


def test_diagnosis_reports_invalid_tails_and_withholds_a_verdict_on_little_data():
    findings = guided.diagnose(study_of("own maps, invalid tails", IID).evidence())["findings"]
    assert "invalid rate rises" in findings[-1]
    assert guided.diagnose(study_of("latent ignored").evidence(100))["depends_on_latent"] is None


def test_p_new_is_absent_at_first_and_then_calibrated():
    session = new_session()
    assert guided.p_new(None, session) is None
    assert guided.p_new(guided.fit(study_of("plain").evidence(16)), session) is None

    names = "plain", "d=64", "own map for each prompt", "30% one-off labels", "latent ignored"
    predicted, observed = np.array([f for name in names for f in study_of(name).forecasts]).T
    for third in np.array_split(np.argsort(predicted), 3):
        assert predicted[third].mean() == pytest.approx(observed[third].mean(), abs=0.07)
    assert np.corrcoef(predicted, observed)[0, 1] > 0.4

    bins = guided.calibration(guided.fit(study_of("plain").evidence()))
    assert sum(each["count"] for each in bins) == 1024
    assert sum(abs(b["predicted"] - b["observed"]) * b["count"] for b in bins) / 1024 < 0.06
