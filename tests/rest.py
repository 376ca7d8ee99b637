"""Short ways to call the REST API in tests."""

ROUTER = {"mu": [0.5, -1.0], "L": [[2.0, 0.0], [1.0, 0.5]]}
LABEL_BLIND = ["iid", "qmc", "elliptical", "elliptical_angular", "kernel_reweighted", "kernel_sir"]


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def refused(response, status):
    """The problem's detail, once its shape is checked."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    assert len(response.content) < 1000
    return response.json()["detail"]


def open_session(http, **body):
    """The new session's path."""
    router = {} if "mu" in body else ROUTER
    created = ok(http.post("/v1/sessions", json={"method": "iid"} | router | body))
    return f"/v1/sessions/{created['id']}"


def draw(http, path, n=1, **body):
    return ok(http.post(f"{path}/next", json={"n": n} | body))


def label(http, path, ids, labels, **body):
    return ok(http.post(f"{path}/labels", json={"ids": ids, "labels": labels} | body))


def coverage(http, path, **query):
    return ok(http.get(f"{path}/coverage", params=query))
