"""The everyday `query`, answered without Typer, whose import takes as long as all the rest."""

import os
import sys
from datetime import UTC, datetime

from ivar_memory.cli import output
from ivar_memory.hall import find_hall
from ivar_memory.review.trust import judge_drift
from ivar_memory.search.answer import answer_query
from ivar_memory.search.query import DEFAULT_LIMIT, Filters


def plain_query(arguments: list[str]) -> bool:
    """Answer `[-C DIR] query TEXT... [--limit N] [--json]`, and end the process.

    For any other spelling and for any failure it returns, with nothing printed: the whole command
    then runs, and explains it.
    """
    options = {"-C": ".", "--limit": str(DEFAULT_LIMIT)}
    words, remaining = [], iter(arguments)
    for word in remaining:
        if word in options:
            options[word] = next(remaining, "")
        elif word != "--json":
            words.append(word)
    if not (words[1:] and options["-C"]) or any(word.startswith("-") for word in words):
        return False
    output.prepare_streams()
    try:
        hall, limit = find_hall(options["-C"], os.environ), int(options["--limit"])
        text, now = " ".join(words[1:]), datetime.now(UTC)
        results = answer_query(hall, text, now, Filters(), limit, False, judge_drift)
        if "--json" in arguments:
            output.print_json(results)
        else:
            from ivar_memory.cli.search_text import hits

            output.print_lines(hits(results))
        sys.stdout.flush()
        sys.stderr.flush()
    except BrokenPipeError:
        os._exit(0)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception:
        return False
    os._exit(0)  # All is written and closed, and taking the interpreter down is a tenth of a query.
