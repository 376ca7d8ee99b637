import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from latent_scout.errors import InvalidInput
from latent_scout.lab.evaluation.subject import Subject, import_subject

Z = np.zeros((2, 2))


def subject(**changes):
    parts = {
        "dim": 2,
        "prompts": ["p"],
        "router": lambda prompt: ([0, 0], [1, 1]),
        "decode": lambda prompt, z, rng: ["a"] * len(z),
    }
    return Subject("mine", SimpleNamespace(**parts | changes))


def routing(*reply):
    return {"router": lambda prompt: reply}


def decoding(reply):
    return {"decode": lambda prompt, z, rng: reply}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dim": 2.5}, "dim must be a positive integer"),
        ({"prompts": "one"}, "prompts must be a list, not str"),
        ({"prompts": lambda: []}, "prompts must be a list, not function"),
        ({"prompts": []}, "prompts must not be empty"),
        ({"prompts": [1, "1"]}, "prompts must be distinct"),
        ({"strategies": [None]}, "strategies must be labels"),
        (routing([0, 0]), "must return two arrays"),
        (routing([0, 0, 0], [1, 1, 1]), "mu must have shape (2,) to match dim; got (3,)"),
        (routing([0, 0], [1, -1]), "std: must hold numbers from 0"),
        (routing([0, np.nan], [1, 1]), "mu: must hold numbers"),
        (routing([0, 0], [[1, 1], [0, 1]]), "Send its transpose"),
        (decoding(["a"]), "one label for each of the 2 rows of z; got 1"),
        (decoding("ab"), "its result must be a list, not str"),
        (decoding([True, False]), "Return None"),
        (decoding(["a", ""]), "an empty string is no label. Return None"),
        ({"decode": lambda prompt, z: []}, "decode('p', z, rng): TypeError"),
        ({"decode": lambda prompt, z, rng: {}[3]}, f"KeyError: 3 ({__file__}, line"),
    ],
)
def test_a_broken_generator_is_told_what_to_fix(changes, message):
    with pytest.raises(InvalidInput, match=f"^mine.*{re.escape(message)}"):
        broken = subject(**changes)
        broken.router("p")
        broken.decode("p", Z, None)


@pytest.mark.parametrize(
    ("reply", "labels"),
    [
        (np.array([3, 4]), [("3",), ("4",)]),
        ([np.str_(" a "), None], [("a",), ()]),
        (iter([("b", "a"), {np.int64(1)}]), [("a", "b"), ("1",)]),
    ],
)
def test_labels_are_taken_as_people_have_them(reply, labels):
    assert subject(**decoding(reply)).decode("p", Z, None) == labels


def test_a_router_may_be_a_float32_batch_of_one():
    router = subject(**routing(np.float32([[1, 2]]), np.float32([[3, 4]]))).router("p")
    assert router.to_z(np.ones((1, 2))).tolist() == [[4, 6]]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "own_model.py").write_text(
        "class Model:\n    dim, prompts, router, decode = 3, ['p'], id, id\n"
        "model = Model()\nhalf = {}\ndef make():\n    return model\n"
    )
    (tmp_path / "own_typo.py").write_text("import numpy\nnumpy.nothing\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("own_model", None)


@pytest.mark.parametrize("spec", ["own_model:model", "own_model:Model", "own_model.py:make"])
def test_an_object_a_class_or_a_function_is_found_in_the_current_folder(folder, spec):
    assert import_subject(spec).dim == 3


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("own_model", "must be module:object"),
        ("own_absent:model", "No module named 'own_absent' in"),
        ("own_model:other", "own_model.py has no other"),
        ("own_model:half", "has no dim, prompts, router, decode"),
        ("own_typo:model", "own_typo.py, line 2"),
    ],
)
def test_a_generator_that_cannot_be_loaded_says_why(folder, spec, message):
    with pytest.raises(InvalidInput, match=message):
        import_subject(spec)
