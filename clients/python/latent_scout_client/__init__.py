"""The Python client of latent-scout: `Client`, and `AsyncClient` with the same calls."""

from latent_scout_client._clients import AsyncClient, Client
from latent_scout_client._errors import (
    APIError,
    AuthenticationError,
    ConflictError,
    InvalidRequestError,
    NotFoundError,
    ScoutError,
    ServerError,
    TransportError,
)
from latent_scout_client._results import BulkDraw, Coverage, Credit, Draw, Pending, Sample
from latent_scout_client._session import AsyncSession, Session
from latent_scout_client._study import AsyncStudy, Study

__all__ = [
    "APIError",
    "AsyncClient",
    "AsyncSession",
    "AsyncStudy",
    "AuthenticationError",
    "BulkDraw",
    "Client",
    "ConflictError",
    "Coverage",
    "Credit",
    "Draw",
    "InvalidRequestError",
    "NotFoundError",
    "Pending",
    "Sample",
    "ScoutError",
    "ServerError",
    "Session",
    "Study",
    "TransportError",
]
