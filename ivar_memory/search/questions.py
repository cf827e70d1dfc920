"""Reading the file of queries that `eval` takes."""

import json
import re
from typing import NamedTuple

from ivar_memory.base.errors import BadInput
from ivar_memory.base.text import encoding_of, with_newlines
from ivar_memory.index.terms import fold

MAX_BYTES = 16 << 20

_BETWEEN = re.compile(r"[\s,\ufeff]*")  # Files that were joined have a mark each.
_FORMAT = (
    'Write one {"query": "…", "relevant": ["a/page.md"]} a line; "id" and "type" are optional.'
)


class Question(NamedTuple):
    """Any one of `relevant` is a right answer. `line` is in the queries file."""

    id: str
    type: str
    query: str
    relevant: tuple[str, ...]
    line: int


def read_questions(file: str) -> list[Question]:
    """JSON objects, one a line or laid out otherwise, in an array or not.

    Raises BadInput, which names the line, unless the file has queries and nothing else.
    """
    text = with_newlines(_read(file)).rstrip()
    if text.lstrip().startswith("[") and text.endswith("]"):
        text = text.replace("[", " ", 1)[:-1]
    questions, line, start, end = [], 1, 0, 0
    while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            row, end = json.JSONDecoder().raw_decode(text, start)
            questions.append(_question(row, line))
        except (ValueError, RecursionError) as error:
            cause = "the JSON is too deep" if isinstance(error, RecursionError) else error
            if isinstance(error, json.JSONDecodeError):
                cause = f"not JSON ({error})"
            raise BadInput("eval.invalid", f"{file}, line {line}: {cause}", _FORMAT) from None
    if not questions:
        raise BadInput("eval.invalid", f"{file} has no queries", _FORMAT)
    types: dict[str, str] = {}  # The first spelling of each stands for the others.
    return [q._replace(type=types.setdefault(fold(q.type).lower(), q.type)) for q in questions]


def _read(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        message = f"{file} cannot be read: {error.strerror}"
        raise BadInput("eval.unreadable", message, "Name a file of queries.") from None
    if len(data) > MAX_BYTES:
        raise BadInput("eval.invalid", f"{file} is over {MAX_BYTES >> 20} MiB", "Split it.")
    encoding = encoding_of(data)
    if b"\0" in data[:2]:  # UTF-16 without its mark.
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        message = f"{file}, line {line}: this is neither UTF-8 nor UTF-16"
        raise BadInput("eval.invalid", message, "Save the file as UTF-8.") from None


def _question(given: object, line: int) -> Question:
    if not isinstance(given, dict):
        raise ValueError("this is not a JSON object")
    row = {key.strip().lower(): value for key, value in given.items()}
    query, relevant = row.get("query"), row.get("relevant")
    if not isinstance(query, str) or not query.strip():
        raise ValueError('"query" must be some text')
    relevant = [relevant] if isinstance(relevant, str) else relevant
    if not isinstance(relevant, list) or not all(isinstance(name, str) for name in relevant):
        raise ValueError('"relevant" must be a list of pages, which may be empty')
    label, group = row.get("id"), str(row.get("type") or "untyped").strip()
    return Question(str(line if label is None else label), group, query, tuple(relevant), line)
