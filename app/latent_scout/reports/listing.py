"""A page of sessions, or of studies."""

from functools import cache
from typing import Any

from latent_scout.log import replay
from latent_scout.log.config import Config
from latent_scout.log.describing import describe
from latent_scout.log.renames import Renames, renames_of
from latent_scout.log.round import Ledger
from latent_scout.log.session import session_id
from latent_scout.store import reads, report_reads
from latent_scout.store.base import Database, chunks


def session_page(
    db: Database, study: str | None, prompt: str | None, limit: int, offset: int
) -> dict[str, Any]:
    @cache
    def renames(name: str | None) -> Renames:
        return {} if name is None else renames_of(db, reads.study(db, name))

    filters = {name: v for name, v in (("study", study), ("prompt", prompt)) if v is not None}
    if len(filters) == 2:
        filters = {"id": session_id(study, prompt)}
    rows, total = reads.session_page(db, filters, limit, offset)
    listed = []
    for some in chunks(rows, 64):
        heads = reads.heads(db, [row.id for row in some])
        ledgers: dict[replay.Place, Ledger] = {}
        for name in {row.study for row in some}:
            places = [(head.key, head.round) for head in heads.values() if head.study == name]
            ledgers |= replay.load_whole(db, Ledger, places, renames(name))
        listed += [describe(row, ledgers[row.key, heads[row.id].round]) for row in some]
    return {"sessions": listed, "total": total, "limit": limit, "offset": offset}


def study_page(db: Database, limit: int, offset: int, newest_first: bool) -> dict[str, Any]:
    rows, total = report_reads.study_page(db, limit, offset, newest_first)
    studies = [
        {
            "name": study.name,
            "dim": study.dim,
            "method": Config.from_json(config).method if config else None,
            "sessions": study.sessions,
            "labels_received": study.labelled,
            "created": study.created,
            "updated": study.updated,
        }
        for study, config in rows
    ]
    return {"studies": studies, "total": total, "limit": limit, "offset": offset}
