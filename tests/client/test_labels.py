"""Labels as NumPy, pandas and Python programs hold them."""

import enum

import numpy as np
import pandas as pd
import pytest

from latent_scout_client import InvalidRequestError


@pytest.fixture
def store_kind():
    return "sqlite"


class Strategy(enum.Enum):
    LOOP = "loop"
    THREE = 3


class Style(enum.Flag):
    SHORT = 1


@pytest.fixture
def stored(scout):
    def stored(labels):
        session = scout.session(mu=[0], std=[1], method="iid")
        session.label(session.next(len(labels)), labels)
        return [sample.label for sample in session.samples()]

    return stored


def test_gaps_are_invalid_decodes(stored):
    for dtype in (object, "string", "category", None):
        assert stored(pd.Series(["a", None, np.nan], dtype=dtype)) == ["a", None, None]
    for dtype in (object, "Int64", "category", "float32", "Float64", None):
        assert stored(pd.Series([3, None], dtype=dtype)) == ["3", None]
    for labels in ([3.0, np.nan], np.array([3, np.nan]), [np.float32(3), pd.NA]):
        assert stored(labels) == ["3", None]
    assert stored(np.ma.array([3, 4], mask=[False, True])) == ["3", None]
    assert stored(pd.Series([2**62 + 1, None], dtype="Int64")) == [str(2**62 + 1), None]
    assert stored(["nan", "None"]) == ["nan", "None"]


def test_enum_members_are_their_values(stored, scout):
    labels = [Strategy.LOOP, Strategy.THREE, Style.SHORT, set(Strategy)]
    assert stored(labels) == ["loop", "3", "1", ["3", "loop"]]
    assert scout.session(mu=[0], std=[1], strategies=Strategy).strategies == ["loop", "3"]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (np.array(["a", np.nan]), "NumPy string array"),
        (list(np.array(["a", np.nan])), "NumPy string array"),
        ([0.5], "0.5 is not a whole number"),
        ([np.inf], "not a whole number"),
        (pd.Series([2**62 + 1, None]), "lost digits"),
        ([True], "string or an integer"),
    ],
)
def test_what_is_no_label_is_refused(stored, labels, cause):
    with pytest.raises(InvalidRequestError, match=cause):
        stored(labels)


def test_a_table_of_labels_keeps_each_columns_type(scout, study):
    handle = scout.study(study)
    draw = handle.next(["a", "b"], mu=np.zeros((2, 1)), std=np.ones((2, 1)), n=2)
    with pytest.raises(InvalidRequestError, match="NumPy string array"):
        handle.label(draw, np.array([["a", np.nan], ["b", "c"]]))
    handle.label(draw, pd.DataFrame({"first": [2**62 + 1, 5], "second": [np.nan, 5.0]}))
    found = [[s.label for s in scout.get_session(id).samples()] for id in draw.sessions]
    assert found == [[str(2**62 + 1), None], ["5", "5"]]


@pytest.mark.parametrize(
    "given",
    [
        {"labels": np.array([["a", np.nan]])},
        {"labels": [["a", 0.5]], "outputs": [["text", 3]]},
        {"labels": [["a", None]], "scores": np.array([[1, np.nan]])},
    ],
)
def test_what_stands_in_a_failed_samples_place_is_ignored(sqlite_local, study, given):
    handle = sqlite_local.study(study)
    draw = handle.next(["p"], mu=[0], std=1, n=2)
    with pytest.raises(InvalidRequestError):
        handle.label(draw, **given)
    [coverage] = handle.label(draw, **given, failed=[[False, True]])
    assert (coverage.distinct, coverage.failed) == (1, 1)
