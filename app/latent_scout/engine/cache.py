"""Recently used sessions, within a memory budget, and caught up with the store on each use."""

import threading
from collections.abc import Iterable, Mapping

from latent_scout.log import replay
from latent_scout.log.round import Round
from latent_scout.log.session import Session
from latent_scout.memory import SizedCache
from latent_scout.store import Stale, reads
from latent_scout.store.base import Database
from latent_scout.store.reads import Head

_QUICK_EVENTS = 128
_QUICK_VALUES = 2**18


class SessionCache:
    """A session is taken out while it is worked on, and put back only after the commit.

    So whatever goes wrong, the cache never holds anything that the store does not.
    """

    def __init__(self, max_bytes: int) -> None:
        self._lock = threading.Lock()
        self._sessions: SizedCache[str, Session] = SizedCache(max_bytes)

    def take(
        self, db: Database, heads: Mapping[str, Head], quick: bool
    ) -> tuple[dict[str, Session], set[str]]:
        """The sessions as of their heads; and, if `quick`, the ids left out as slow to load."""
        with self._lock:
            cached = {id: session for id in heads if (session := self._sessions.pop(id))}
        sessions = {id: s for id, s in cached.items() if _is_on_the_way(s.current, heads[id])}
        slow = {id for id in heads if quick and _is_slow(sessions.get(id), heads[id])}
        self.put([sessions.pop(id) for id in slow if id in sessions])

        behind = {
            session.row.key: (session.current, heads[id].seq)
            for id, session in sessions.items()
            if session.current.seq < heads[id].seq
        }
        spans = [(key, r.number, r.seq + 1, last) for key, (r, last) in behind.items()]
        for event in reads.events(db, spans):
            if event.seq == behind[event.session][0].seq + 1:
                behind[event.session][0].replay(event)

        cold = [head for id, head in heads.items() if id not in sessions and id not in slow]
        rounds = replay.load(db, Round, [(head.key, head.round, head.seq) for head in cold])
        for row in reads.sessions(db, [key for key, _ in rounds]):
            sessions[row.id] = Session(row, rounds[row.key, heads[row.id].round])
        for id in heads.keys() - slow:
            if id not in sessions or sessions[id].current.seq != heads[id].seq:
                raise Stale  # it was deleted while being read
        return sessions, slow

    def put(self, sessions: Iterable[Session]) -> None:
        with self._lock:
            for session in sessions:
                self._sessions[session.row.id] = session


def _is_on_the_way(round: Round, head: Head) -> bool:
    return round.session_key == head.key and round.number == head.round and round.seq <= head.seq


def _is_slow(session: Session | None, head: Head) -> bool:
    if session is None:  # its router may be dense, which is d more rows
        events, rows = head.seq, head.next_id + head.dim
    else:
        events, rows = head.seq - session.current.seq, head.next_id - session.current.next_id
    return events > _QUICK_EVENTS or rows * head.dim > _QUICK_VALUES
