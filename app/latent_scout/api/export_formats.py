"""An export's rows as JSON Lines or CSV."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import orjson

Row = dict[str, Any]
_CHUNK_BYTES = 2**18
# What a spreadsheet would run. A negative number is only a number.
_SIGN = "[-=+@－＝＋＠]"
_is_formula = re.compile(rf"(?!-[0-9.]+\Z)(\s*{_SIGN}|[\t\r\n])").match
# Where ";" or a tab separates, our quotes protect nothing: a cell can start inside the text.
_INNER_FORMULA = re.compile(rf'[;\t\r\n](?:[^\S\t\r\n]|")*+(?={_SIGN})')


class Format(NamedTuple):
    media_type: str
    head: Callable[[Iterable[str]], bytes]
    line: Callable[[Row], bytes]

    def chunks(self, rows: Iterable[Row], columns: Iterable[str]) -> Iterator[bytes]:
        chunk = bytearray(self.head(columns))
        for row in rows:
            chunk += self.line(row)
            if len(chunk) >= _CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
        yield bytes(chunk)


def _json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def _json_line(row: Row) -> bytes:
    return _json(row) + b"\n"


def _csv_head(columns: Iterable[str]) -> bytes:
    """Excel reads a file as UTF-8 only if it starts with a byte order mark."""
    return f"{','.join(columns)}\r\n".encode("utf-8-sig")


def _csv_line(row: Row) -> bytes:
    return b",".join(map(_cell, row.values())) + b"\r\n"


def _cell(value: Any) -> bytes:
    """The csv module would take ten times as long over the arrays, and hold the GIL meanwhile."""
    if value is None:
        return b""
    if type(value) in (int, float):
        return b"%r" % value
    if type(value) is str:
        guarded = _INNER_FORMULA.sub(r"\g<0>'", value)
        text = ("'" + guarded if _is_formula(guarded) else guarded).encode()
    else:
        text = _json(value).replace(b";", rb"\u003b")  # the same JSON, with no separator in it
    return b'"%b"' % text.replace(b'"', b'""')


FORMATS = {
    "jsonl": Format("application/x-ndjson", lambda columns: b"", _json_line),
    "csv": Format("text/csv", _csv_head, _csv_line),
}
