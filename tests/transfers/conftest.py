import numpy as np
import pytest

from latent_scout.cli import main
from latent_scout_client import Client

LABELS = [
    *("NA", "3", "007", "1e3", "True", "null", "-1", "3.0", '["a"]', "'quoted", "递归"),
    *('two\nlines, "quoted"', "=1+1", "@SUM(A1);=A2", "-2+3", "+x", ["a", "=b"], None),
]
PROMPTS = ["007", "NA", "", "=HYPERLINK(1)", '\t写一个函数\r\n- 排序;=1+1;"@a,b ']


@pytest.fixture
def local(sqlite_server):
    """For what does not depend on the store."""
    with Client(sqlite_server.url, verify=False) as client:
        yield client


@pytest.fixture
def command(capsys):
    """Run `latent-scout`, and give what it printed."""

    def run(*arguments):
        main([str(argument) for argument in arguments])
        return capsys.readouterr().out

    return run


@pytest.fixture
def awkward_labels():
    return LABELS


@pytest.fixture
def fill():
    """Give a study every kind of router, round, status and text. Returns its sessions."""

    def fill(scout, study):
        factor = np.array([[1.0, 0, 0], [0.5, 2, 0], [-1, 0.25, 3]])
        routers = [
            {"std": [1, 2, 3]},
            {"L": factor},
            {"cov": factor[:, :2] @ factor[:, :2].T},
            {"std": [1, 0, 2]},
            {"L": np.diag([-1.0, 1, 2])},
            {"logvar": [0.1, -1, 2]},
        ]
        sessions = []
        for index, (prompt, router) in enumerate(zip([*PROMPTS, None], routers, strict=True)):
            settings = {"method": "qmc" if index else "kernel_sir", "seed": 2**64 - 1 - index}
            settings["params"] = None if index else {"beta": 2.5}
            session = scout.session(
                prompt,
                study=study,
                mu=[index, 0.1, -3],
                strategies=["3", "NA"],
                **settings,
                **router,
            )
            draw = session.next(3, worker=["007", 3, "=w"][index % 3])
            session.label(draw.ids, LABELS[3 * index : 3 * index + 3])
            session.label([], [], failed=session.next(2, method="iid").ids[:1])
            sessions.append(session)
        sessions[0].set_router(mu=[1, 1, 1], L=factor, round=7)
        sessions[0].label(sessions[0].next(2).ids, ["late", "late"])
        sessions[1].set_router(mu=[2, 2, 2], std=[1, 1, 1], round=4)  # it has no sample yet
        return sessions

    return fill


@pytest.fixture
def teach():
    """Draw `guided` for some prompts, and label by a rule that a study can learn. Returns z."""

    def teach(study, prompts, n=8, **options):
        shape = len(prompts), 4
        draw = study.next(prompts, mu=np.zeros(shape), std=np.ones(shape), n=n, seed=5, **options)
        study.label(draw, (2 * (draw.z[..., 0] > 1) + (draw.z[..., 1] > 1)).tolist())
        return draw.z

    return teach
