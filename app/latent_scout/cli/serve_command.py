"""`latent-scout serve`."""

import argparse
import os

from latent_scout.errors import InvalidInput
from latent_scout.settings import ENV_PREFIX, load_settings

_OPTIONS = {
    "host": "the address to listen on (127.0.0.1); any other needs LATENT_SCOUT_API_KEY",
    "port": "the port (8000)",
    "store": "a SQLite file (latent-scout.db), or a postgresql:// URL",
    "workers": "how many server processes (1)",
}


def configure(parser: argparse.ArgumentParser) -> None:
    for name, meaning in _OPTIONS.items():
        parser.add_argument(f"--{name}", help=meaning)


def run(args: argparse.Namespace) -> None:
    # Under load, BLAS's own threads fight ours. It reads these once, as NumPy is imported.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    import uvicorn

    from latent_scout.api.access import is_loopback
    from latent_scout.store import open_store

    settings = load_settings(**{name: getattr(args, name) for name in _OPTIONS})
    if settings.api_key is None and not is_loopback(settings.host):
        raise InvalidInput(
            "listening beyond loopback needs an API key. Set LATENT_SCOUT_API_KEY", "host"
        )
    open_store(settings.store).close()  # so that a bad store is one clear line, and no traceback
    for name in _OPTIONS:  # workers read their settings from the environment
        os.environ[ENV_PREFIX + name.upper()] = str(getattr(settings, name))
    uvicorn.run(
        "latent_scout.api.app:create_app",
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        access_log=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=75,  # longer than clients', so that they are the ones who close
    )
