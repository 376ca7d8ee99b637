"""Read a URL or a key=value string. No message here repeats it, since it may hold a password."""

import re
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from latent_scout.errors import InvalidInput

# The URL may override these. The TCP ones notice a host that vanished, as in a failover.
_DEFAULTS = {
    "application_name": "latent-scout",
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "tcp_user_timeout": 10_000,
}


def connection_options(url: str) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        given = None
    # An unescaped @ or /, or a ; for a space, moves a password to where errors do repeat it.
    if (
        given is None
        or re.search("[@=]", f"{given.get('host')}{given.get('hostaddr')}{given.get('dbname')}")
        or "=" in f"{given.get('user')}{given.get('service')}"
        or not re.fullmatch(r"[\d,]*", str(given.get("port", "")))
    ):
        raise InvalidInput(
            "must have the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE. "
            "Percent-encode any of @ / % and space in the password, or put it in PGPASSWORD",
            "store",
        )
    return _DEFAULTS | given | {"client_encoding": "utf8"}


def without_secrets(url: str) -> str:
    options = connection_options(url)
    place = ":".join(options[part] for part in ("host", "port") if part in options)
    return f"postgresql://{place}/{options.get('dbname', '')}"
