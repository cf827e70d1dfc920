"""Command lines whose argument is any text, even text that looks like a flag."""

import re
from collections.abc import Iterable

from typer.core import TyperOption

from ivar_memory.base.errors import BadInput

_FLAG = re.compile(r"--?[A-Za-z][\w-]*(=\S*)?")


def text_last(parameters: Iterable[object], arguments: list[str]) -> list[str]:
    """Move all but the command's own options behind `--`.

    An unknown flag is text when it is all the text there is, and a mistake beside other text.
    """
    takes_value = {
        name: not option.is_flag
        for option in parameters
        if isinstance(option, TyperOption)
        for name in option.opts
    }
    options, text, quoted = [], [], []
    words = iter(arguments)
    for word in words:
        if word == "--":
            quoted = list(words)
        elif word.partition("=")[0] not in takes_value:
            text.append(word)
        elif not takes_value.get(word):
            options.append(word)
        elif (value := next(words, None)) is not None:
            options += [word, value]
        else:
            raise BadInput("usage.invalid", f"{word} needs a value", f"To search for it: -- {word}")
    if len(text) + len(quoted) > 1 and (flag := next(filter(_FLAG.fullmatch, text), None)):
        from difflib import get_close_matches

        near = "".join(f"Did you mean {name}? " for name in get_close_matches(flag, takes_value, 1))
        hint = f"{near}To search for it, put the whole text in quotes."
        raise BadInput("usage.invalid", f"No such option: {flag}", hint)
    return [*options, "--", *text, *quoted]
