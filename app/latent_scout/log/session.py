"""One prompt: its settings and its current round."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Any, NamedTuple

from latent_scout.log.config import Config
from latent_scout.log.round import Ledger, Round
from latent_scout.sampling.base import Context
from latent_scout.sampling.stream import Stream
from latent_scout.store.schema import SessionRow


class Prompt(NamedTuple):
    text: str
    is_json: bool = False  # it was given as an integer, or as chat messages


def session_id(study: str | None, prompt: str | None) -> str:
    """The same for a (study, prompt) on every replica, so finding a session needs no lookup."""
    if prompt is None:
        return secrets.token_hex(16)
    return hashlib.blake2b(f"{study or ''}/{prompt}".encode(), digest_size=16).hexdigest()


@dataclass(slots=True, eq=False)
class Session:
    row: SessionRow
    current: Ledger  # a `Round`, once its latents have been needed
    relabels: int = 0  # how many of its study's relabels it was replayed with

    @property
    def config(self) -> Config:
        return Config.from_json(self.row.config)

    @property
    def nbytes(self) -> int:
        return self.current.nbytes + len(self.row.config) + 4 * len(self.row.prompt or "")

    def context(self, round: Round, model: Any) -> Context:
        tally, config = round.tally, self.config
        return Context(
            round.router,
            Stream(config.seed, self.row.prompt or ""),
            round.history,
            round.first_id,
            tally.labels,
            tally.failed,
            tally.counts,
            round.declared(config.strategies),
            model,
            round.renames,
        )
