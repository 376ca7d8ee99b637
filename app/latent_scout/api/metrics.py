"""Prometheus metrics of requests. Label values come from the code, never from a request."""

import os
from functools import cache
from pathlib import Path

from prometheus_client import (
    REGISTRY,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    disable_created_metrics,
    generate_latest,
    multiprocess,
)

from latent_scout.settings import METRICS_FOLDER_VARIABLE

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_VERBS = frozenset({"GET", "HEAD", "POST", "PUT", "DELETE"})

disable_created_metrics()
_REQUESTS = Counter("latent_scout_requests", "Requests answered", ["method", "route", "status"])
_SECONDS = Histogram(
    "latent_scout_request_duration_seconds",
    "From a request's headers to the end of its reply",
    ["method", "route"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
)
IN_FLIGHT = Gauge(
    "latent_scout_requests_in_flight", "Requests being served", multiprocess_mode="livesum"
)


def observe(method: str, route: str, status: int, seconds: float) -> None:
    requests, durations = _series(method if method in _VERBS else "other", route, status)
    requests.inc()
    durations.observe(seconds)


def render() -> bytes:
    """With several workers, each keeps its numbers in a shared folder, and any one adds them up."""
    folder = os.environ.get(METRICS_FOLDER_VARIABLE)
    if not folder:
        return generate_latest(REGISTRY)
    for file in Path(folder).glob("gauge_livesum_*.db"):
        if not _is_running(pid := int(file.stem.rpartition("_")[2])):
            multiprocess.mark_process_dead(pid)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)
    return generate_latest(registry)


@cache
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(method, route, status), _SECONDS.labels(method, route)


def _is_running(pid: int) -> bool:
    try:
        if os.name == "posix":  # elsewhere, signal 0 is not a mere question
            os.kill(pid, 0)
    except OSError:
        return False
    return True
