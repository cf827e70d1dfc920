"""HTML comments, which a page's readers do not see and search does not either."""

import re

_CODE_OR_COMMENT = (
    r"(?ms)^[ \t>]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*$.*?(?:^[ \t>]*(?P=fence)|\Z)"
    r"|(?P<ticks>`++)[^\n]{1,500}?(?P=ticks)"
    r"|(?P<comment>(?<!\\)<!--.*?-->)"
    r"|(?<!\\)<!--.*"  # Never closed, and so none after it is.
)


def without_comments(markdown: str) -> str:
    """Lines keep their numbers. A comment that is shown as code, or never closed, stays."""
    if "<!--" not in markdown:
        return markdown
    return re.sub(_CODE_OR_COMMENT, _blanked, markdown)


def _blanked(found: re.Match[str]) -> str:
    return ("\n" * found[0].count("\n") or " ") if found["comment"] else found[0]
