"""Labels that look like spellings of one name.

Only names are compared: words, and the marks that people put between and around words. In a
program or a formula every character may matter, so "a+b" and "a-b" stay apart, as do "C" and "C++".
"""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

_LONGEST_NAME = 120
_WORD = r"[^\W_]++(?:\+\+|#)?"
_BETWEEN = r"(?:[^\S\r\n]|[-‐–_.,:&'’])+"
_WORDS = rf"{_WORD}(?:{_BETWEEN}{_WORD})*+"
_NAME = re.compile(rf"(?!.* [-.]\w){_WORDS}(?: +\({_WORDS}\))?")  # no sign, as in "return -1"
_QUOTED = re.compile(r"""(?:\*\*|["'`“‘])(.+?)(?:\*\*|["'`”’])\.?""")
_ENDING = re.compile(r"(?<=[^\W\d_]{2})[.,;:!?]+$")
# A mark is arithmetic, or part of a number, unless a word of two letters stands beside it.
_SEPARATOR = re.compile(
    rf"(?<=[^\W\d_]{{2}}){_BETWEEN}|{_BETWEEN}(?=[^\W\d_]{{2}})|[()]|(?<!\d) +| +(?!\d)"
)


def similar_labels(counts: Mapping[str, int], declared: Collection[str]) -> list[dict[str, Any]]:
    """Groups of spellings, each with the one to keep first: a declared one, or the commonest."""
    groups: dict[str, list[str]] = {}
    ranked = sorted({*counts, *declared}, key=lambda x: (x not in declared, -counts.get(x, 0), x))
    for label in ranked:
        group = groups.setdefault(_plain(label), [])
        if not (group and label in declared):  # whoever declares two spellings means two things
            group.append(label)
    return [
        {"labels": group, "counts": [counts.get(label, 0) for label in group]}
        for group in groups.values()
        if len(group) > 1
    ]


def suggested_relabel(groups: list[dict[str, Any]]) -> dict[str, str]:
    return {label: group["labels"][0] for group in groups for label in group["labels"][1:]}


@lru_cache(maxsize=8192)
def _plain(label: str) -> str:
    """What is left of a name without case, spacing and punctuation. Anything else stays whole."""
    if len(label) > _LONGEST_NAME:
        return f"\0{label}"
    quoted = _QUOTED.fullmatch(label)
    name = _ENDING.sub("", quoted[1] if quoted else label)
    return _SEPARATOR.sub("", name).casefold() if _NAME.fullmatch(name) else f"\0{label}"
