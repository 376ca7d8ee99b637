from concurrent.futures import ThreadPoolExecutor

from rest import ROUTER, coverage, draw, label, ok, open_session, refused


def keyed(key):
    return {"headers": {"Idempotency-Key": key}}


def test_every_write_gives_its_first_answer_again(http, study):
    path = open_session(http, method="kernel_reweighted")
    bulk = {"prompts": ["a"], "mu": [[0]], "std": [[1]], "n": 2}
    writes = [
        ("POST", "/v1/sessions", ROUTER),
        ("POST", f"{path}/next", {"n": 3}),
        ("POST", f"{path}/labels", {"ids": [0], "labels": ["a"]}),
        ("POST", f"{path}/samples", {"z": [[0, 0]], "labels": ["b"]}),
        ("PUT", f"{path}/router", ROUTER),
        ("POST", f"/v1/studies/{study}/next", bulk),
        ("POST", f"/v1/studies/{study}/labels", {"prompts": ["a"], "ids": [[1]], "labels": [[1]]}),
        ("DELETE", open_session(http), None),
    ]

    def send_all():  # one key for them all, since a key is scoped to its route
        replies = [http.request(m, url, json=body, **keyed(study)) for m, url, body in writes]
        return [(reply.status_code, ok(reply)) for reply in replies]

    first = send_all()
    label(http, path, [1], ["later"])
    assert send_all() == first
    assert coverage(http, path)["round"] == 1
    assert coverage(http, path, round=0)["issued"] == 4


def test_twins_that_arrive_together_draw_once(http, study):
    path = open_session(http)

    def send(url, body):
        with ThreadPoolExecutor(8) as callers:
            replies = callers.map(lambda _: http.post(url, json=body, **keyed(study)), range(8))
            return {reply.raise_for_status().text for reply in replies}

    assert len(send(f"{path}/next", {"n": 2})) == len(send("/v1/sessions", ROUTER)) == 1
    assert draw(http, path)["ids"] == [2]


def test_a_key_is_tied_to_what_its_body_says(http):
    url = f"{open_session(http)}/next"
    refused(http.post(url, json={"n": 10**6}, **keyed("k")), 422)
    first = ok(http.post(url, json={"n": 1, "worker": "w"}, **keyed("k")))
    headers = {"Idempotency-Key": "k", "Content-Type": "application/json"}
    assert ok(http.post(url, content='{ "worker": "w",\r\n "n": 1 }', headers=headers)) == first
    assert "another body" in refused(http.post(url, json={"n": 2}, **keyed("k")), 409)


def test_a_key_goes_with_its_session(http, study):
    path = open_session(http, study=study, prompt="p")
    ok(http.post(f"{path}/next", json={"n": 1}, **keyed("k")))
    ok(http.delete(path))
    refused(http.post(f"{path}/next", json={"n": 1}, **keyed("k")), 404)
    open_session(http, study=study, prompt="p")
    for _ in range(2):
        assert ok(http.post(f"{path}/next", json={"n": 2}, **keyed("k")))["ids"] == [0, 1]
