"""Calls as trainers really make them."""

import base64
import json

import httpx
import numpy as np
import pytest

from rest import draw, label, ok, open_session, refused

CHAT = [{"role": "user", "content": "Add 2 and 2"}]


@pytest.fixture
def step(http, study):
    return lambda **body: http.post(f"/v1/studies/{study}/next", json={"method": "iid"} | body)


def bf16(array):
    bits = np.float32(array).view(np.uint32)
    return ((bits + 0x8000) & 0xFFFF0000).view(np.float32).astype(float)


def test_repeated_prompts_of_any_kind_with_one_router(http, step, study):
    prompts = [CHAT, 7, [{"content": "Add 2 and 2", "role": "user"}], "7", 7]
    drawn = ok(step(prompts=prompts, mu=[0, 5], std=2, n=2, seed=0))
    assert drawn["ids"] == [[0, 1], [0, 1], [2, 3], [2, 3], [4, 5]]
    alone = draw(http, open_session(http, prompt=7, seed=0, mu=[0, 5], std=[2, 2]), 6)
    assert [z for row in (1, 3, 4) for z in drawn["z"][row]] == alone["z"]
    body = {"prompts": prompts, "ids": drawn["ids"], "labels": [["a", "b"]] * 5}
    summaries = ok(http.post(f"/v1/studies/{study}/labels", json=body))
    assert [summary["labelled"] for summary in summaries] == [4, 6, 4, 6, 6]
    listed = ok(http.get("/v1/sessions", params={"study": study}))["sessions"]
    assert [session["prompt"] for session in listed] == [CHAT, 7]


def test_the_rows_of_one_prompt_must_agree(step):
    detail = refused(step(prompts=["a", "b", "a"], mu=[[0], [1], [2]], std=1), 422)
    assert "prompts[0]" in detail
    assert "prompts[2]" in detail


def test_a_latent_with_two_axes_is_told_how_to_flatten(step):
    for prompts, mu in ((["a"], np.ones((4, 3))), (["a", "b"], np.ones((2, 4, 3)))):
        assert "reshape" in refused(step(prompts=prompts, mu=mu.tolist(), std=1), 422)


@pytest.mark.parametrize("form", ["logvar", "std", "L", "cov"])
def test_a_router_in_bf16_is_the_same_and_one_that_moved_is_not(step, form):
    rng = np.random.default_rng(0)
    mu, logvar = rng.normal(size=(2, 16))
    factor = np.eye(16) + np.tril(rng.normal(size=(16, 16))) / 8
    spread = {"logvar": logvar, "std": np.exp(logvar / 2), "L": factor, "cov": factor @ factor.T}

    def send(mu, spread):
        return step(prompts=["a"], mu=mu.tolist(), **{form: spread.tolist()})

    ok(send(mu, spread[form]))
    assert ok(send(bf16(mu), bf16(spread[form])))["ids"] == [[1]]
    refused(send(mu + 0.05, spread[form]), 409)
    refused(send(mu, spread[form] * 1.1), 409)


def test_rounding_that_is_large_beside_the_spread_is_a_move(step):
    ok(step(prompts=["a"], mu=[100.2], std=0.5))
    refused(step(prompts=["a"], mu=bf16([100.2]).tolist(), std=0.5), 409)


def test_an_earlier_round_points_to_warm_from(step):
    ok(step(prompts=["a"], mu=[0], std=1, round=5))
    assert "warm_from" in refused(step(prompts=["a"], round=3), 409)


def test_the_limit_is_on_a_round(start_server):
    with httpx.Client(base_url=start_server(max_session_samples=8).url) as http:
        path = open_session(http)
        for _ in range(3):
            draw(http, path, 8)
            assert "next round" in refused(http.post(f"{path}/next"), 422)
            ok(http.put(f"{path}/router", json={"mu": [0, 0], "std": 1}))
        assert label(http, path, [23, 0, 9], ["a", "b", "c"])["round"] == 2


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_streamed_reply_has_the_same_numbers_in_every_form(sqlite_server, study, dtype):
    body = {"prompts": list(range(20)), "mu": [1] * 1001, "std": 2, "n": 17, "dtype": dtype}

    def reply(name, accept="*/*", **more):
        url = f"{sqlite_server.url}/v1/studies/{study}.{name}/next"
        sent = body | more | {"method": "iid", "seed": 0}
        return httpx.post(url, json=sent, headers={"accept": accept}, timeout=60)

    lists, packed = ok(reply("a")), ok(reply("b", encoding="base64"))
    line, _, raw = reply("c", "application/vnd.latent-scout.raw").content.partition(b"\n")
    assert json.loads(line)["z"]["shape"] == packed["z"]["shape"] == [20, 17, 1001]
    assert raw == b"".join(base64.b64decode(packed[name]["data"], validate=True) for name in "uz")
    assert np.array_equal(np.frombuffer(raw, dtype), np.ravel([lists["u"], lists["z"]]))
    assert np.allclose(lists["z"], 1 + 2 * np.array(lists["u"]), atol=1e-5)
