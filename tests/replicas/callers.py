"""Callers that draw and label side by side, and the check that the store agrees with them."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from latent_scout_client import Client

ROUTER = {"mu": [0.0, 0.0], "std": [1.0, 1.0]}


def connect(server, **options):
    """With no retries unless they are asked for, so that any error fails the test."""
    return Client(server.url, **{"verify": False, "retry_for": 0} | options)


def side_by_side(work, items):
    items = list(items)
    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(work, items))


def draw_and_label(session, name, sizes):
    """What the caller was told and what it said: (id, z, label) for each sample."""
    seen = []
    for n in sizes:
        draw = session.next(n)
        labels = [f"{name}-{id % 3}" for id in draw.ids]
        assert len(labels) == n
        session.label(draw, labels)
        seen += zip(draw.ids, draw.z.tolist(), labels, strict=True)
    return seen


def assert_stored(session, seen_by_callers):
    seen = sorted(sample for seen in seen_by_callers for sample in seen)
    assert [id for id, *_ in seen] == list(range(len(seen)))
    assert [(s.id, s.z.tolist(), s.label) for s in session.samples()] == seen


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def is_listening(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
