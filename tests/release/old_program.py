"""A program that follows the manual of release 0.1.0. Arguments: URL STUDY CLIENT_FOLDER."""

import sys

import numpy as np

import latent_scout_client
from latent_scout_client import Client, ConflictError, NotFoundError

assert latent_scout_client.__file__.startswith(sys.argv[3])


def raises(error, call, *arguments):
    try:
        call(*arguments)
    except error:
        return True
    return False


def use_a_session(scout, name):
    session = scout.session("=a", study=name, mu=[0, 1], L=np.eye(2), strategies=["x", "y"])
    draw = session.next(4, worker="gpu-0")
    assert session.label(draw.ids[:3], ["x", ["x", "007"], None], failed=[3]).distinct == 2
    assert raises(ConflictError, session.label, [0], ["y"])
    assert session.label([0], ["y"], overwrite=True).fraction == 1
    assert session.coverage().curve == [1, 3, 3]
    assert session.import_samples([[5, 5]], ["far"]) == [4]
    assert np.allclose([sample.z for sample in session.samples()[:4]], draw.z)
    assert session.credit() is not None
    session.set_router([1, 1], std=[1, 2])
    assert scout.get_session(session.id).round == 1


def train(study):
    for step in range(2):
        routers = {"mu": np.full((4, 2), step), "logvar": np.zeros((4, 2))}
        draw = study.next(list("wxyz"), n=8, round=step, dtype="float32", **routers)
        assert [each.labelled for each in study.label(draw, draw.z.argmax(axis=-1))] == [8] * 4


def move(scout, study, ending):
    copy = scout.study(f"{study.name}-{ending}")
    assert study.export(f"samples.{ending}") == 69
    assert copy.import_file(f"samples.{ending}")["added"] == 69
    assert copy.import_file(f"samples.{ending}")["present"] == 69
    assert copy.report()["curve"] == study.report()["curve"]
    assert scout.compare(study.name, copy.name)
    copy.delete()
    assert raises(NotFoundError, copy.report)


with Client(sys.argv[1]) as scout:
    study = scout.study(sys.argv[2])
    use_a_session(scout, study.name)
    train(study)
    move(scout, study, "jsonl")
    move(scout, study, "csv")
    assert len(scout.sessions(study=study.name)) == 5
    assert study.name in [each["name"] for each in scout.studies()]
    assert "guided" in [method["name"] for method in scout.methods()]
