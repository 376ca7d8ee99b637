"""Settings. Each is also an environment variable: `port` is LATENT_SCOUT_PORT."""

import re
from typing import Any, Literal

from pydantic import Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from latent_scout.errors import InvalidInput

ENV_PREFIX = "LATENT_SCOUT_"
METRICS_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"  # set for workers, and read by their library


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    store: str = Field("latent-scout.db", repr=False)  # a URL may hold a password
    workers: PositiveInt = 1
    api_key: SecretStr | None = None

    max_dim: PositiveInt = 16_384
    max_dense_dim: PositiveInt = 2_048
    max_body_bytes: PositiveInt = 64 * 2**20
    max_session_samples: PositiveInt = 100_000  # in one round
    max_round_values: PositiveInt = 2**24  # samples × d in one round of a session
    max_request_samples: PositiveInt = 2**18
    max_request_values: PositiveInt = 2**24  # samples × d in one request
    max_request_history: PositiveInt = 2**26  # the same in all the rounds that a request names
    max_request_work: float = Field(5e11, gt=0)  # estimated multiply-adds

    cache_bytes: PositiveInt = 96 * 2**20
    study_cache_bytes: PositiveInt = 128 * 2**20
    work_bytes: PositiveInt = 600 * 2**20  # for the latents of large requests in progress

    in_flight_requests: PositiveInt = 1024
    in_flight_bytes: PositiveInt = 256 * 2**20
    body_wait_seconds: float = Field(30, gt=0)
    stop_seconds: PositiveInt = 20

    log_format: Literal["auto", "json", "text"] = "auto"
    log_requests: bool = False
    slow_seconds: float = Field(2, gt=0)

    @field_validator("port", mode="before")
    @classmethod
    def _is_not_a_link(cls, port: Any) -> Any:
        """Kubernetes sets LATENT_SCOUT_PORT=tcp://… wherever a service is named latent-scout."""
        return cls.model_fields["port"].default if str(port).startswith("tcp://") else port

    @field_validator("api_key", mode="before")
    @classmethod
    def _fits_a_header(cls, key: str | None) -> str | None:
        """A key that was read from a file ends in a line break, which no header can carry."""
        if key is not None and not re.fullmatch(r"[!-~]+", key := key.strip()):
            raise ValueError("must be printable ASCII, with no spaces")
        return key


def load_settings(**options: Any) -> Settings:
    """Options that are not None win over the environment."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        raise InvalidInput(first["msg"], f"{name} ({ENV_PREFIX}{name.upper()})") from None
