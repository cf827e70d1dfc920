"""A standing rule, said in a prompt."""

import re
from collections.abc import Iterator

from ivar_memory.storage.events import PROMPTED
from ivar_memory.upkeep.suggest.history import Step
from ivar_memory.upkeep.suggest.model import MEMORY, Suggestion, id_of, shortened

_PASTED = re.compile(r"(?s)```.*?(```|\Z)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_RULE = re.compile(
    r"(?i)(?:[-*] )?(?:(?:no|and|also|please|ok)\W+)*"
    r"((?:never|always|from now on|(?:don['\u2019]?t|do not) ever)[ ,:]+(\S+) \S.*)"
)
# After "never" or "always", these tell how things are and give no order.
_TELLING = re.compile(r"(?i)(mind|seen|heard|been|had|was|got|saw|the|an?|\w+[^e]ed|\w+[^su]s)\W*")
# "Never do that again" means nothing in a later session.
_POINTING = re.compile(r"(?i)\w+ \w+ (it|this|that|them)( again)?\W*")
_LONGEST = 300


def corrections(sessions: list[list[Step]]) -> Iterator[Suggestion]:
    for step in (step for steps in sessions for step in steps):
        if step.seen.event != PROMPTED or step.seen.data.get("subagent"):
            continue
        for sentence in _SENTENCE_END.split(_PASTED.sub("\n", step.seen.text)):
            if rule := _rule(sentence.strip()):
                id, evidence = id_of(MEMORY, *words_of(rule)), f"{step.place}: said in a prompt"
                yield Suggestion(id, MEMORY, shortened(rule), rule, [evidence])


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _rule(sentence: str) -> str | None:
    found = len(sentence) <= _LONGEST and _RULE.fullmatch(sentence)
    if not found or "?" in sentence[-3:] or _POINTING.fullmatch(found[1]):
        return None
    if found[1].lower().startswith(("never", "always")) and _TELLING.fullmatch(found[2]):
        return None
    return found[1][0].upper() + found[1][1:]
