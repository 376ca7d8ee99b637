"""How format_1.zip and client.zip were made. They are frozen: a new format gets files of its own.

git archive bf8d08c | tar -x -C OLD
PYTHONPATH=OLD/app:OLD/clients/python:OLD/tests python tests/release/make_fixture.py
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import httpx
import numpy as np

import latent_scout_client
from latent_scout.cli import main
from latent_scout.lab.local_server import LocalServer
from postgres_cluster import Cluster
from rest import LABEL_BLIND, draw, label, ok, open_session

FACTOR = [[1.0, 0, 0], [0.5, 2, 0], [-1, 0.25, 3]]
ROUTERS = [
    {"std": [1, 2, 3]},
    {"L": FACTOR},
    {"cov": [[1, 0.5, 0], [0.5, 0.25, 0], [0, 0, 2]]},
    {"logvar": [0.1, -1, 2]},
    {"std": [1, 0, 2]},
    {"L": FACTOR},
    {"std": [1, 1, 1]},
]
PROMPTS = ["007", "NA", "", "=1+1", "\t写一个函数\r\n排序; a,b ", None, "plain"]


def fill_with_every_method(http):
    for index, method in enumerate([*LABEL_BLIND, "guided"]):
        settings = {"method": method, "seed": 2**64 - 1 - index, "strategies": ["3", "NA", "x"]}
        settings |= {"params": {"beta": 2.5}} if method == "kernel_sir" else {}
        router = {"mu": [index, 0.1, -3]} | ROUTERS[index]
        path = open_session(http, study="mixed", prompt=PROMPTS[index], **settings, **router)
        draw(http, path, 5, worker="gpu-0")
        draw(http, path, 3, method="iid", worker=1)
        label(http, path, [0, 1, 2, 3, 6], [3, "NA", None, ["a", "=b"], "递归"], failed=[4])
        label(http, path, [1], ["corrected"], overwrite=True)
        if index % 2:
            label(http, path, [], [], failed=[6], overwrite=True)  # withdrawn
        if index % 3 == 0:
            ok(http.put(f"{path}/router", json={"mu": [1, 1, 1], "L": FACTOR, "round": 7}))
            label(http, path, draw(http, path, 3)["ids"][:2], ["late", "x"])
            label(http, path, [5], ["for an earlier round"])
        if index == 1:
            ok(http.post(f"{path}/samples", json={"z": [[1, 2, 3]], "labels": ["elsewhere"]}))
            ok(http.put(f"{path}/router", json={"mu": [2, 2, 2], "std": [1, 1, 1]}))  # no sample
    deleted = open_session(http, study="mixed", prompt="deleted", **router)
    label(http, deleted, draw(http, deleted, 2)["ids"], ["gone", "gone"])
    ok(http.delete(deleted))


def train(http):
    prompts = [f"problem {number}" for number in range(8)]
    for step in range(3):
        routers = {"mu": [[0.1 * step] * 4] * 8, "std": [[1] * 4] * 8}
        body = {"prompts": prompts, "n": 8, "seed": 5, "round": step} | routers
        drawn = ok(http.post("/v1/studies/trained/next", json=body))
        z = np.array(drawn["z"])
        labels = (2 * (z[..., 0] > 1) + (z[..., 1] > 1)).tolist()
        body = {"prompts": prompts, "ids": drawn["ids"], "labels": labels}
        ok(http.post("/v1/studies/trained/labels", json=body))


def record(http, method, url, **options):
    request = {"method": method, "url": url} | options
    return {"request": request, "reply": ok(http.request(**request))}


def retried(http):
    path = open_session(http, seed=1)  # it has no study
    bulk = {"prompts": ["007", "NA"], "n": 2, "method": "qmc"}
    calls = [
        ("/v1/sessions", {"mu": [0], "std": [1], "method": "qmc"}),
        (f"{path}/next", {"n": 2}),
        (f"{path}/labels", {"ids": [0], "labels": ["once"]}),
        ("/v1/studies/mixed/next", bulk),
    ]
    key = {"Idempotency-Key": "kept"}
    return [record(http, "POST", url, json=body, headers=key) for url, body in calls]


def reads(http):
    urls = ["/v1/sessions", "/v1/studies"]
    for session in ok(http.get("/v1/sessions"))["sessions"]:
        path = f"/v1/sessions/{session['id']}"
        for number in range(session["round"] + 1):
            if http.get(f"{path}?round={number}").is_success:
                parts = ("", "/samples", "/coverage")
                urls += [f"{path}{part}?round={number}" for part in parts]
    return [record(http, "GET", url) for url in urls]


def later_writes(http):
    calls = []
    for session in ok(http.get("/v1/sessions?study=mixed"))["sessions"]:
        path = f"/v1/sessions/{session['id']}"
        method = "qmc" if session["method"] == "guided" else None
        calls.append((f"{path}/next", {"n": 2, "method": method}))
        calls.append((f"{path}/labels", {"ids": [4, 7], "labels": ["was failed", "was pending"]}))
    return [record(http, "POST", url, json=body) for url, body in calls]


def dump_for_postgres(backup):
    with Cluster() as cluster:
        main(["import", str(backup), "--store", url := cluster.new_database()])
        command = [cluster.programs / "pg_dump", "--inserts", "--no-owner", url]
        lines = subprocess.check_output(command).decode().splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith(("\\restrict", "\\unrestrict")))


def make(folder):
    with LocalServer() as server, httpx.Client(base_url=server.url) as http:
        fill_with_every_method(http)
        train(http)
        replies = {"retries": retried(http), "reads": reads(http)}
        for ending in ("jsonl", "csv"):
            main(["export", "mixed", "--url", server.url, "-o", f"{folder}/mixed.{ending}"])
        server.stop()
        shutil.copy(server.settings["store"], folder / "store.db")
        main(["export", "--store", str(server.settings["store"]), "-o", f"{folder}/backup.jsonl"])
        server.start()
        replies["later_writes"] = later_writes(http)
    (folder / "replies.json").write_text(json.dumps(replies))
    (folder / "postgres.sql").write_text(dump_for_postgres(folder / "backup.jsonl"))


if __name__ == "__main__":
    here, client = Path(__file__).parent, Path(latent_scout_client.__file__).parent
    with tempfile.TemporaryDirectory() as folder:
        make(Path(folder))
        shutil.make_archive(here / "format_1", "zip", folder)
    shutil.rmtree(client / "__pycache__", ignore_errors=True)
    shutil.make_archive(here / "client", "zip", client.parent, client.name)
