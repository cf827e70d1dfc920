"""Text edits that the formats share. Each format's edit takes None for a missing file."""


class Unsafe(Exception):
    """The file cannot be edited without loss. The message completes "FILE ..."."""


def match_line_ends(text: str, lines: str) -> str:
    return lines.replace("\n", "\r\n") if "\r\n" in text else lines


def appended(text: str, paragraph: str) -> str:
    """Return `text`, a blank line and `paragraph`, keeping any final line break."""
    if not text:
        return f"{paragraph}\n"
    added = f"\n{paragraph}\n" if text.endswith("\n") else f"\n\n{paragraph}"
    return text + match_line_ends(text, added)


def without_paragraph(text: str, start: int, end: int) -> str:
    """Return `text` without the paragraph from `start` to `end`. This undoes `appended`."""
    before, after = text[:start], text[end:]
    if not after:
        return _chomp(_chomp(before))
    after = after.removeprefix("\r").removeprefix("\n")
    if _chomp(before).endswith("\n") and after[:1] in ("", "\r", "\n"):
        before = _chomp(before)
    return before + after


def _chomp(text: str) -> str:
    return text.removesuffix("\n").removesuffix("\r")
