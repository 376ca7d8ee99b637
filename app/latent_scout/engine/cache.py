"""Recently used sessions, within a memory budget, and caught up with the store on each use."""

import threading
from collections.abc import Callable, Collection, Iterable, Mapping

from cachetools import TTLCache

from latent_scout.engine.job import Job
from latent_scout.log import replay
from latent_scout.log.renames import Renames
from latent_scout.log.round import Ledger
from latent_scout.log.session import Session
from latent_scout.memory import sized_cache
from latent_scout.store import Stale, reads
from latent_scout.store.base import Database
from latent_scout.store.reads import Head


class SessionCache:
    """A session is taken out while it is worked on, and put back only after the commit.

    So whatever goes wrong, the cache never holds anything that the store does not.
    """

    def __init__(self, max_bytes: int) -> None:
        self._lock = threading.Lock()
        self._sessions = sized_cache(max_bytes)
        self._contested: TTLCache[str, None] = TTLCache(maxsize=2**16, ttl=10)

    def take(
        self, db: Database, heads: Mapping[str, Head], relabels: int, renames: Callable[[], Renames]
    ) -> dict[str, Session]:
        """The sessions of one study, as of their heads. Those that are read anew lack latents."""
        with self._lock:
            cached = {id: self._sessions.pop(id) for id in heads if id in self._sessions}
        sessions = {
            id: session
            for id, session in cached.items()
            if session.relabels == relabels and _is_on_the_way(session.current, heads[id])
        }
        if behind := [
            (s.current, heads[id].seq)
            for id, s in sessions.items()
            if s.current.seq < heads[id].seq
        ]:
            _catch_up(db, behind)
        if cold := [head for id, head in heads.items() if id not in sessions]:
            ledgers = replay.load(db, Ledger, [(h.key, h.round, h.seq) for h in cold], renames())
            for row in reads.sessions(db, [key for key, _ in ledgers]):
                sessions[row.id] = Session(row, ledgers[row.key, heads[row.id].round], relabels)
        if any(id not in sessions or sessions[id].current.seq != h.seq for id, h in heads.items()):
            raise Stale  # it was deleted while being read
        return sessions

    def put(self, sessions: Iterable[Session]) -> None:
        with self._lock:
            for session in sessions:
                self._sessions[session.row.id] = session

    def at_hand(self, jobs: Iterable[Job]) -> list[tuple[Job, Session]]:
        """Of jobs with one session each, those whose session is here and is not contested."""
        with self._lock:
            wanted = ((job, id) for job in jobs for id in job.ids if id not in self._contested)
            return [(job, self._sessions[id]) for job, id in wanted if id in self._sessions]

    def mark_contested(self, ids: Collection[str]) -> None:
        """Each lost race costs a reload, so for a while the requests of these lock first."""
        with self._lock:
            self._contested.update(dict.fromkeys(ids))

    def is_contested(self, ids: Collection[str]) -> bool:
        with self._lock:
            return bool(self._contested) and any(id in self._contested for id in ids)


def _is_on_the_way(round: Ledger, head: Head) -> bool:
    return round.session_key == head.key and round.number == head.round and round.seq <= head.seq


def _catch_up(db: Database, behind: list[tuple[Ledger, int]]) -> None:
    rounds = {round.session_key: round for round, _ in behind}
    for event in reads.events(db, [(r.session_key, r.number, r.seq + 1, to) for r, to in behind]):
        if event.seq == rounds[event.session].seq + 1:
            rounds[event.session].apply(event)
