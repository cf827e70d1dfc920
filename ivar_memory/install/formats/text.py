"""What the formats share. An edit maps a file's text to its new text; None is no file."""


class Unsafe(Exception):
    """The file cannot be edited without loss. The message completes "FILE ..."."""


def in_line_ends_of(text: str, lines: str) -> str:
    return lines.replace("\n", "\r\n") if "\r\n" in text else lines


def appended(text: str, paragraph: str) -> str:
    """`text` with `paragraph` after a blank line. It ends in a line break if it did before."""
    if not text:
        return f"{paragraph}\n"
    added = f"\n{paragraph}\n" if text.endswith("\n") else f"\n\n{paragraph}"
    return text + in_line_ends_of(text, added)


def cut(text: str, start: int, end: int) -> str:
    """`text` without the paragraph from `start` to `end`: the reverse of `appended`."""
    before, after = text[:start], text[end:]
    if not after:
        return _chomp(_chomp(before))
    after = after.removeprefix("\r").removeprefix("\n")
    if _chomp(before).endswith("\n") and after[:1] in ("", "\r", "\n"):
        before = _chomp(before)
    return before + after


def _chomp(text: str) -> str:
    return text.removesuffix("\n").removesuffix("\r")
