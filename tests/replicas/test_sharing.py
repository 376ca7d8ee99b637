"""Two replicas on one database behave as one server."""

import httpx
import numpy as np
import pytest

from latent_scout.store import open_store
from latent_scout_client import NotFoundError
from replicas.callers import ROUTER, assert_stored, connect, draw_and_label, side_by_side


@pytest.fixture
def scouts(replicas):
    with connect(replicas[0]) as first, connect(replicas[1]) as second:
        yield first, second


def test_stores_opened_together_set_up_the_schema_once(store):
    opened = side_by_side(lambda _: open_store(store), range(8))
    with opened[0].read() as db:
        assert len(db.query("SELECT * FROM store_format")) == 1
    for each in opened:
        each.close()


def test_32_callers_share_one_session(scouts, study):
    def call(number):
        session = scouts[number % 2].session("one", study=study, **ROUTER)
        large = [70] if number < 4 else []  # these are drawn before the lock is taken
        return draw_and_label(session, number, [1, 2, *large, 1, 3, 1])

    seen = side_by_side(call, range(32))
    for scout in scouts:
        assert_stored(scout.session("one", study=study, **ROUTER), seen)


def test_bulk_calls_and_new_rounds_never_give_an_id_twice(scouts, study):
    prompts = [f"p{number}" for number in range(12)]

    def call(number):
        scout, order = scouts[number % 2], np.random.default_rng(number).permutation(prompts)
        routers = {"mu": np.zeros((12, 2)), "std": np.ones((12, 2))}
        given = []
        for prompt in order[:3].tolist():
            draw = scout.study(study).next(order.tolist(), **routers, n=2, method="iid")
            given += [(p, id) for p, ids in zip(draw.prompts, draw.ids, strict=True) for id in ids]
            scout.session(prompt, study=study, **ROUTER).set_router(**ROUTER)
        return given

    given = [sample for samples in side_by_side(call, range(8)) for sample in samples]
    assert sorted(given) == sorted((prompt, id) for prompt in prompts for id in range(48))


def test_one_idempotency_key_sent_to_both_acts_once(replicas, scouts, study):
    def send_to_both(path, body):
        def send(replica):
            headers = {"Idempotency-Key": study}
            return httpx.post(replica.url + path, json=body, headers=headers, verify=False)

        replies = [reply.raise_for_status().json() for reply in side_by_side(send, replicas * 4)]
        assert replies == replies[:1] * 8
        return replies[0]

    id = send_to_both("/v1/sessions", ROUTER | {"study": study})["id"]
    send_to_both(f"/v1/sessions/{id}/next", {"n": 3})
    assert [session["coverage"]["issued"] for session in scouts[0].sessions(study=study)] == [3]


def test_a_study_learned_through_one_guides_the_other(scouts, study):
    def strategies(z):
        return np.where(z[..., 0] > 2, "rare", "common").tolist()

    def prompts_that_find_rare(name):
        draw = scouts[1].study(name).next(prompts("new"), **routers, n=3, seed=1, **declared)
        return sum("rare" in labels for labels in strategies(draw.z))

    def prompts(prefix):
        return [f"{prefix}{number}" for number in range(40)]

    routers = {"mu": np.zeros((40, 4)), "std": np.ones((40, 4))}
    declared = {"strategies": ["common", "rare"]}
    teacher = scouts[0].study(study)
    draw = teacher.next(prompts("old"), **routers, n=40, method="iid", seed=0, **declared)
    teacher.label(draw, strategies(draw.z))
    assert prompts_that_find_rare(study) >= 30
    assert prompts_that_find_rare(f"{study}-untaught") <= 20


@pytest.mark.parametrize("deleted", ["session", "study"])
def test_a_delete_through_one_is_seen_by_the_other(scouts, study, deleted):
    there, here = (scout.session("p", study=study, **ROUTER) for scout in scouts)
    draw_and_label(here, "old", [3])
    (there if deleted == "session" else scouts[0].study(study)).delete()
    with pytest.raises(NotFoundError):
        here.next()
    draw_and_label(here := scouts[1].session("p", study=study, **ROUTER), "cached", [2])

    # Made again behind its back, with a log at least as long as the one that it has cached.
    (there if deleted == "session" else scouts[0].study(study)).delete()
    again = scouts[0].session("p", study=study, mu=[5.0, 5.0], std=[1.0, 1.0])
    assert_stored(here, [draw_and_label(again, "new", [1, 1]), draw_and_label(here, "new", [1])])


def test_a_study_can_be_deleted_while_it_is_being_labelled(scouts, study):
    sessions = [scouts[n % 2].session(f"p{n}", study=study, **ROUTER) for n in range(8)]

    def call(number):
        if number == 0:
            draw_and_label(sessions[0], number, [1] * 3)
            scouts[0].study(study).delete()
        with pytest.raises(NotFoundError):
            draw_and_label(sessions[number], number, [1] * 2000)

    side_by_side(call, range(8))
    assert scouts[1].sessions(study=study) == []
