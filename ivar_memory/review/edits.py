"""How far the feature changed a page."""

import re

from ivar_memory.anchors.trees import last_part
from ivar_memory.pages.model import Span
from ivar_memory.staleness.diff import Diff

_UNIT = re.compile(r"\[[^\[\]\n]{0,400}\]\([^()\n]{0,400}\)|`[^`\n]+`|[^\s`\[]+|\S")


def differs_from_base(diff: Diff, path: str) -> bool:
    before = diff.page_before(path)
    return not before or diff.old.content(before) != diff.new.content(path)


def is_edited(diff: Diff, path: str) -> bool:
    """Whether someone did more to the page than mend or strike out its broken citations."""
    before = diff.page_before(path)
    if path not in diff.changed or not differs_from_base(diff, path):
        return False
    if before is None or before not in diff.old.places:
        return True
    old, new = _units(diff.old.text(before)), _units(diff.new.text(path))
    if len(old) != len(new):
        return True
    replaced = [was for was, now in zip(old, new, strict=True) if was != now]

    def is_replaced(span: Span) -> bool:
        return any(last_part(part) in was for part in span.text.split("#") for was in replaced)

    spans = diff.old.facts(before).spans
    intact = {b.span for b in diff.bind_new(path, spans, only=is_replaced) if b.state != "broken"}
    bound = diff.bind_old(before, spans, only=is_replaced)
    broken = {binding.span.text for binding in bound if binding.span not in intact}
    broken |= {last_part(part) for text in broken for part in text.split("#")} - {""}  # In labels.
    return any(not any(text in was for text in broken) for was in replaced)


def _units(text: str) -> list[str]:
    return _UNIT.findall(text.replace("~~", ""))
