"""Labels as callers send them, turned into one form."""

import unicodedata
from functools import lru_cache

from latent_scout.coverage.tally import Labels

LONGEST_LABEL = 1000
MOST_LABELS_A_SAMPLE = 256
_NOT_A_LABEL = (
    "a label is a string or an integer of at most 64 bits. "
    "Send null, and not NaN or false, for an invalid decode"
)


def normalise(value: object) -> Labels:
    """A string, an integer, a list of them, or None for an invalid decode."""
    if value is None:
        return ()
    if type(value) is int or type(value) is str:
        return _of_scalar(value)
    if type(value) is not list:
        raise ValueError(_NOT_A_LABEL)
    if not value:
        raise ValueError("an empty list is no label. Send null for an invalid decode")
    if len(value) > MOST_LABELS_A_SAMPLE:
        raise ValueError(f"a sample is limited to {MOST_LABELS_A_SAMPLE} labels")
    return tuple(sorted({name_of(item) for item in value}))


def name_of(value: object) -> str:
    if type(value) is not int and type(value) is not str:
        raise ValueError(_NOT_A_LABEL)
    return _of_scalar(value)[0]


@lru_cache(maxsize=4096)
def _of_scalar(value: int | str) -> Labels:
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise ValueError(_NOT_A_LABEL)
    if len(text := str(value)) > LONGEST_LABEL:
        raise ValueError(f"a label is limited to {LONGEST_LABEL} characters. Send a hash of it")
    name = unicodedata.normalize("NFC", text).strip()
    if not name:
        raise ValueError("an empty string is no label. Send null for an invalid decode")
    if "\0" in name:
        raise ValueError("a label cannot hold a NUL character")
    return (name,)
