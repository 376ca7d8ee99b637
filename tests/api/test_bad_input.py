"""Refusals happen before the store matters, so one store is enough here."""

import httpx
import numpy as np
import psutil
import pytest

from rest import coverage, draw, label, ok, open_session, refused

JSON = {"Content-Type": "application/json"}
UNIT = '"mu": [0, 0], "std": [1, 1]'


@pytest.fixture
def store_kind():
    return "sqlite"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ('"mu": [0, 0], "L": [[2, 1], [0, 1]]', ["L:", "transpose"]),
        ('"mu": [0, 0], "L": [[1, 2], [2, 4]]', ["L:", "invertible"]),
        ('"mu": [0, 0], "L": [1, 2]', ["L:", "std"]),
        ('"mu": [0, 0], "L": [[1, 0], [1]]', ["L:", "different lengths"]),
        ('"mu": [0, 0], "cov": [[1, 0.9], [0.1, 1]]', ["cov:", "not symmetric"]),
        ('"mu": [0, 0], "cov": [[1, 2], [2, 1]]', ["cov:", "semidefinite"]),
        ('"mu": [0, 0], "cov": [[1e-320, 1e30], [1e30, 1e-320]]', ["cov:", "semidefinite"]),
        ('"mu": [0, 0, 0], "L": [[1, 0], [0, 1]]', ["(3,)", "(2, 2)"]),
        *[
            (f'"mu": [1, {value}], "std": [1, 1]', ["mu:"])
            for value in ("NaN", "-Infinity", "1e999", "1e300", "9" * 400, "true", '"1"', "null")
        ],
        ('"mu": [], "std": []', ["mu:"]),
        ('"mu": [[0], [0]], "std": [1]', ["mu:", "(2, 1)"]),
        ('"mu": [0], "logvar": [2000]', ["logvar:"]),
        ('"mu": [0], "std": [-1]', ["std:"]),
        ('"mu": [0]', ["exactly one"]),
        (f'{UNIT}, "logvar": [0, 0]', ["std and logvar"]),
        ('"mu": {"dtype": "float32", "shape": [2], "data": "AAAAAA=="}', ["mu:", "need 8"]),
        ('"mu": {"dtype": "float32", "shape": [1], "data": "AADAfw=="}', ["mu:", "NaN"]),
        ('"mu": {"dtype": "float32", "shape": [1], "data": "é"}', ["mu:", "base64"]),
        ('"mu": {"dtype": [], "shape": [1], "data": ""}', ["mu:", "dtype"]),
        (f'{UNIT}, "prompt": "\\ud800"', ["surrogate"]),
        (f'{UNIT}, "prompt": "a\\u0000"', ["prompt:", "NUL"]),
        (f'{UNIT}, "study": "a/b"', ["study:"]),
        (f'{UNIT}, "study": "a\\n"', ["study:"]),
        (f'{UNIT}, "seed": {2**64}', ["seed:"]),
        (f'{UNIT}, "seed": true', ["seed:"]),
        (f'{UNIT}, "sead": 1', ["sead:"]),
        (f'{UNIT}, "{"x" * 5000}": 1', ["xxx:"]),
        (f'{UNIT}, "method": "best"', ["method:", "guided"]),
        (f'{UNIT}, "params": {{"sigam": 1}}', ["sigam"]),
        (f'{UNIT}, "params": {{"{"x" * 5000}": 1}}', ["params"]),
        *[
            (f'{UNIT}, "method": "kernel_sir", "params": {{"{name}": {value}}}', [name])
            for name, value in [
                *[("sigma", value) for value in ("0", '"big"', "NaN", "true", "1e999")],
                ("epsilon", 2),
                ("candidate_count", 10**9),
                ("candidate_count", 10**30),
                ("candidate_count", 1.5),
            ]
        ],
        (f'"mu": {[0] * 16_385}, "std": {[1] * 16_385}', ["mu:", "16384"]),
    ],
    ids=lambda value: value[:70] if isinstance(value, str) else "",
)
def test_a_bad_session_is_refused_by_name(http, fields, words):
    detail = refused(http.post("/v1/sessions", content=f"{{{fields}}}", headers=JSON), 422)
    assert all(word in detail for word in words), detail


@pytest.mark.parametrize(
    "cov",
    [[[1, 0.5 + 1e-8], [0.5, 1]], np.outer(*[np.float32([1, 1 / 3, 1 / 7])] * 2).tolist()],
)
def test_a_rounded_covariance_gives_latents_with_that_covariance(http, cov):
    path = open_session(http, mu=[[0] * len(cov)], cov=cov, seed=0)
    assert "repaired" in ok(http.get(path))["notes"][0]
    assert np.allclose(np.cov(np.transpose(draw(http, path, 20_000)["z"])), cov, atol=0.03)


@pytest.mark.parametrize(
    ("bad", "word"),
    [
        ('[0, 9], "labels": ["a", "b"]', "never issued"),
        (f'[0, {2**64}], "labels": ["a", "b"]', "ids[1]"),
        ('[0, -1], "labels": ["a", "b"]', "ids[1]"),
        ('[0, 0], "labels": ["a", "b"]', "twice"),
        ('[0, 1], "labels": ["a"]', "1 entries for 2"),
        ('[0], "labels": ["a"], "failed": [0]', "failed"),
        ('[0, 1], "labels": "ab"', "labels"),
        *[(f'[0, 1], "labels": ["a", {x}]', "null") for x in ('""', '" "', "[]", "NaN", "false")],
        ('[0, 1], "labels": ["a", "\\u0000"]', "NUL"),
        ('[0, 1], "labels": ["a", "\\udc00"]', "surrogate"),
        ('[0, 1], "labels": ["a", [["b"]]]', "labels[1]"),
    ],
)
def test_one_bad_label_stores_none(http, bad, word):
    path = open_session(http)
    draw(http, path, 2)
    reply = http.post(f"{path}/labels", content=f'{{"ids": {bad}}}', headers=JSON)
    assert word in refused(reply, 422)
    assert coverage(http, path)["pending"] == 2


def test_spellings_of_one_label_count_as_one(http):
    path, labels = open_session(http), [3, "3", " 3 ", "3\r\n", "\u00e9", "e\u0301", "\u00c9"]
    label(http, path, draw(http, path, 7)["ids"], labels)
    assert coverage(http, path)["counts"] == {"3": 4, "\u00e9": 2, "\u00c9": 1}


def test_bodies_that_are_not_json_objects(http):
    url = f"{open_session(http)}/next"
    assert "Content-Type" in refused(http.post(url, content='{"n": 1}'), 415)
    assert "Content-Type" in refused(http.post(url, data={"n": 1}), 415)
    for body in (b"{", b"[]", b'{"worker": "\xff"}', '{"n": 1}'.encode("utf-16")):
        assert "JSON" in refused(http.post(url, content=body, headers=JSON), 422)
    assert ok(http.post(url))["ids"] == [0]
    assert ok(http.post(url, content=b'\xef\xbb\xbf{"n": 1}', headers=JSON))["ids"] == [1]


def test_bad_paths_and_queries(http):
    for path in ("/v1/sessions/%00", f"/v1/sessions/{'0' * 32}/coverage", "/v2"):
        refused(http.get(path), 404)
    for query in ("prompt=%00", "study=%00", "limit=0", f"offset={10**30}"):
        refused(http.get(f"/v1/sessions?{query}"), 422)
    refused(http.post("/v1/studies/a%20b/next", json={"prompts": ["a"]}), 422)
    refused(http.patch("/v1/sessions"), 405)


@pytest.mark.parametrize(
    ("router", "z"),
    [
        ({"mu": [100, 100], "std": [1, 0]}, [[100, 101.9]]),
        ({"mu": [0, 0], "L": [[1e-200, 0], [1, 1e-200]]}, [[1, 1]]),
    ],
)
def test_a_latent_that_the_router_could_not_give_is_not_imported(http, router, z):
    path = open_session(http, **router)
    assert "z: lies" in refused(http.post(f"{path}/samples", json={"z": z}), 422)


def test_huge_requests_are_refused_and_memory_stays_flat(start_server):
    server = start_server(max_body_bytes=16 * 2**20, max_session_samples=50_000)
    with httpx.Client(base_url=server.url, headers=JSON, timeout=30) as http:
        url = f"{open_session(http)}/next"
        wide = f"{open_session(http, mu=[0] * 16_384, std=[1] * 16_384)}/next"
        before = psutil.Process(server.process.pid).memory_info().rss
        for target, body, words in [
            (url, {"n": 10**9}, "n: one request is limited"),
            (url, {"n": 50_001}, "limited to 50000 samples"),
            (url, {"n": 50_000, "method": "kernel_reweighted"}, "operations"),
            (wide, {"method": "elliptical", "params": {"candidate_count": 60_000}}, "candidates"),
        ]:
            assert words in refused(http.post(target, json=body), 422)
        refused(http.post(url, content='{"n":' + "[" * 1000 + "]" * 1000 + "}"), 422)
        refused(http.post(url.replace("next", "labels"), json={"ids": [""] * 300_000}), 422)
        assert "fewer" in refused(http.post(url, content=b" " * 200 * 2**20), 413)
        refused(http.post(url, content=(b" " * 2**20 for _ in range(40))), 413)
        refused(http.post(url, content=b'{"n": [' + b"[]," * 4_000_000 + b"[]]}"), 413)
        assert psutil.Process(server.process.pid).memory_info().rss < before + 80 * 2**20
        assert ok(http.post(url))["ids"] == [0]


def test_a_parameter_that_is_nan_is_not_taken_for_null(http):
    body = '{"mu": [0], "std": 1, "params": {"target": NaN}}'
    reply = http.post("/v1/sessions", content=body, headers={"Content-Type": "application/json"})
    assert refused(reply, 422).startswith("params.target: must be finite")
