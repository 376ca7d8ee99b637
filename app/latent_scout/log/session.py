"""One prompt: its settings and its current round."""

import hashlib
import secrets
from typing import Any, NamedTuple

from latent_scout.log.config import Config
from latent_scout.log.round import Ledger, Round
from latent_scout.sampling.base import Context
from latent_scout.sampling.stream import Stream
from latent_scout.store.schema import SessionRow


def session_id(study: str | None, prompt: str | None) -> str:
    """The same for a (study, prompt) on every replica, so finding a session needs no lookup."""
    if prompt is None:
        return secrets.token_hex(16)
    return hashlib.blake2b(f"{study or ''}/{prompt}".encode(), digest_size=16).hexdigest()


class Session:
    def __init__(self, row: SessionRow, current: Round) -> None:
        self.row = row
        self.config = Config.from_json(row.config)
        self.stream = Stream(self.config.seed, row.prompt or "")
        self.current = current

    @property
    def nbytes(self) -> int:
        return self.current.nbytes + len(self.row.config) + 4 * len(self.row.prompt or "")

    def context(self, round: Round, model: Any) -> Context:
        tally = round.tally
        return Context(
            round.router,
            self.stream,
            round.history,
            round.first_id,
            tally.labels,
            tally.failed,
            tally.counts,
            self.config.strategies,
            model,
        )


class Outcome(NamedTuple):
    """A session's round just after a write. The reply is made from this alone, as is a retry's."""

    session: Session
    round: Round
    detail: Any = None  # what the log does not hold, as a small JSON value


def describe(row: SessionRow, ledger: Ledger) -> dict[str, Any]:
    config = Config.from_json(row.config)
    return {
        "id": row.id,
        "prompt": row.prompt,
        "study": row.study,
        "dim": row.dim,
        "round": ledger.number,
        "created": row.created,
        **config.describe(),
        "coverage": summarise(ledger, config),
    }


def describe_with_notes(session: Session, round: Round) -> dict[str, Any]:
    config = session.config
    notes = round.notes + config.method.notes(config.params, round.router.rank)
    return describe(session.row, round) | {"notes": notes}


def summarise(ledger: Ledger, config: Config) -> dict[str, Any]:
    summary = ledger.tally.summary(config.strategies, ledger.is_iid)
    summary["round"] = ledger.number
    return summary
