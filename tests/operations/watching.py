"""Read a server's metrics and log, and hold requests open on it."""

import json
import socket
from contextlib import contextmanager
from http.client import HTTPResponse

from prometheus_client.parser import text_string_to_metric_families


def metric(http, name, **labels):
    """The sum over the series that have these labels."""
    return sum(
        sample.value
        for family in text_string_to_metric_families(http.get("/metrics").raise_for_status().text)
        for sample in family.samples
        if sample.name == f"latent_scout_{name}" and labels.items() <= sample.labels.items()
    )


def log_of(server, **fields):
    entries = map(json.loads, server.log.read_text().splitlines())
    return [entry for entry in entries if fields.items() <= entry.items()]


@contextmanager
def unfinished_request(server, size=100):
    """Open a session, but keep the body's last byte back. `finish(rest)` gives the reply."""
    body = b'{"mu": [0], "std": [1]}'.ljust(size)
    head = (
        f"POST /v1/sessions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n"
        f"Content-Type: application/json\r\n"
        f"Authorization: Bearer {server.settings.get('api_key')}\r\n\r\n"
    )

    def finish(rest=b" "):
        connection.sendall(rest)
        with HTTPResponse(connection) as reply:
            reply.begin()
            return reply

    with socket.create_connection(("127.0.0.1", server.settings["port"]), timeout=30) as connection:
        connection.sendall(head.encode() + body[:-1])
        yield finish
