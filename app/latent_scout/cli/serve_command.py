"""`latent-scout serve`."""

import argparse
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from contextlib import closing
from typing import TYPE_CHECKING

from latent_scout.api import logs
from latent_scout.errors import InvalidInput, Unavailable
from latent_scout.settings import ENV_PREFIX, METRICS_FOLDER_VARIABLE, Settings, load_settings

if TYPE_CHECKING:
    from fastapi import FastAPI

_OPTIONS = {
    "host": "the address to listen on (127.0.0.1); any other needs LATENT_SCOUT_API_KEY",
    "port": "the port (8000)",
    "store": "a SQLite file (latent-scout.db), or a postgresql:// URL",
    "workers": "how many server processes (1)",
}
log = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    for name, meaning in _OPTIONS.items():
        parser.add_argument(f"--{name}", help=meaning)


def run(args: argparse.Namespace) -> None:
    signal.signal(signal.SIGTERM, _exit_cleanly)  # uvicorn passes it on once it has drained
    # Under load, BLAS's own threads fight ours. It reads these once, as NumPy is imported.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    from latent_scout.api.connections import most_requests
    from latent_scout.api.middleware.access import is_loopback
    from latent_scout.store import open_store

    settings = load_settings(**{name: getattr(args, name) for name in _OPTIONS})
    if settings.api_key is None and not is_loopback(settings.host):
        raise InvalidInput(
            "listening beyond loopback needs an API key. Set LATENT_SCOUT_API_KEY", "host"
        )
    for name in _OPTIONS:  # workers read their settings from the environment
        os.environ[ENV_PREFIX + name.upper()] = str(getattr(settings, name))
    requests = min(settings.in_flight_requests, most_requests())
    os.environ[f"{ENV_PREFIX}IN_FLIGHT_REQUESTS"] = str(requests)
    logs.configure(settings)
    # The port and the store are tried here, so that a bad one is one clear line.
    with _listen(settings) as listener:
        with closing(open_store(settings.store)) as store:
            log.info("latent-scout is at %s (dashboard), with its API at /docs", _url(listener))
            log.info("Its store is %s", store.name)
        _serve(settings, listener)
    _exit_cleanly()


def worker_app() -> "FastAPI":
    """What each worker process serves."""
    from latent_scout.api.app import create_app
    from latent_scout.api.tuning import tune_process

    settings = load_settings()
    logs.configure(settings)
    if parent := multiprocessing.parent_process():

        def stop_with_parent() -> None:  # an orphan would keep the port
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=stop_with_parent, daemon=True).start()
    app = create_app(settings)
    tune_process()
    return app


def _exit_cleanly(*signal_details: object) -> None:
    log.info("latent-scout has stopped")
    sys.exit(0)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise Unavailable(
            f"cannot listen: {error.strerror}. Choose another --port or --host"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _serve(settings: Settings, listener: socket.socket) -> None:
    from uvicorn import Config, Server
    from uvicorn.supervisors import Multiprocess

    config = Config(
        f"{__name__}:worker_app",
        factory=True,
        workers=settings.workers,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        http="latent_scout.api.connections:BoundedProtocol",
        ws="none",
        timeout_keep_alive=75,  # longer than clients', so that they are the ones who close
        timeout_graceful_shutdown=settings.stop_seconds,
        timeout_worker_healthcheck=60,  # a worker that is busy with a large request is not hung
        # One worker can accept a whole burst of connections. As they are renewed, they spread out.
        limit_connection_max_age=30 if settings.workers > 1 else None,
    )
    if settings.workers == 1:
        Server(config).run([listener])
        return
    with tempfile.TemporaryDirectory(prefix="latent-scout-metrics-") as folder:
        os.environ[METRICS_FOLDER_VARIABLE] = folder
        supervisor = Multiprocess(config, sockets=[listener])
        supervisor.run()
    if any((worker.exitcode or 0) > 0 for worker in supervisor.processes):
        raise Unavailable("a worker could not start. The log above has the cause")
