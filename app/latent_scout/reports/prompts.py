"""A study's prompts as people read them: searched by words, and shown without a shared preamble."""

import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from latent_scout.store import report_reads
from latent_scout.store.base import Database
from latent_scout.store.schema import StudyRow

EXCERPT_LENGTH = 200
_SHORTEST_PREAMBLE = 40  # characters; anything less does not get in the way
_SHARED_WITH = 3  # other prompts, so that a near twin is not taken for a preamble


def readable(prompt: str | None, is_json: int) -> str:
    """Of chat messages, what they say."""
    given = orjson.loads(prompt or "") if is_json else prompt or ""
    if not isinstance(given, list):
        return str(given)
    return "\n".join(_content(message.get("content", message)) for message in given)


def words_of(search: str) -> tuple[str, ...]:
    return tuple(sorted(set(_folded(search).split())))


def sessions_with(db: Database, study: StudyRow, words: Sequence[str]) -> np.ndarray:
    """The keys of the sessions whose prompts have every word.

    SQL's LIKE would not do: SQLite ignores case only in ASCII.
    """
    keys = []
    for page in report_reads.session_pages(db, study, "key, prompt, prompt_is_json"):
        for key, prompt, is_json in page:
            if all(map(_folded(readable(prompt, is_json)).__contains__, words)):
                keys.append(key)
    return np.array(keys, int)


def excerpt(text: str, others: Sequence[str]) -> str:
    """The start of a prompt, after any long opening that it shares with several others."""
    shared = sorted(_shared_length(text, other) for other in others if other != text)
    skipped = shared[-_SHARED_WITH:][0] if shared else 0
    if skipped < _SHORTEST_PREAMBLE:
        return text[:EXCERPT_LENGTH]
    # The start of its line leads in, or else a few words, as "problem" does to "17".
    _, newline, lead = text[max(skipped - 80, 0) : skipped].rpartition("\n")
    lead = lead if newline else lead[-24:].split(" ", 1)[-1]
    return f"…{lead}{text[skipped : skipped + EXCERPT_LENGTH]}"[:EXCERPT_LENGTH]


def _shared_length(text: str, other: str) -> int:
    return bisect_left(range(len(text)), True, key=lambda n: not other.startswith(text[: n + 1]))


def _content(content: Any) -> str:
    return content if isinstance(content, str) else orjson.dumps(content).decode()


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
