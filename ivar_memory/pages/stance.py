"""How far an author vouches for something that a sentence names, told from the words around it."""

import re
from enum import IntEnum
from functools import lru_cache


class Stance(IntEnum):
    """From the firmest to the loosest."""

    ASSERTED = 0  # It is there today.
    HEDGED = 1  # The sentence negates, supposes or creates, so the thing need never have existed.
    PAST = 2  # The sentence is about another time or place, so it may not have been here even then.
    EXAMPLE = 3  # Any other name would have done.
    EXEMPT = 4  # The page warns against it, says that it is gone, or asks that it be ignored.


MASK = "\x1a"  # Stands for each character of a code span, whose words are no cues.
_REACH = 300
_NEAR = 50  # Characters, with a code span counted as one.

_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!etc)[.!?;](?=[\s*_]|$)")
_OTHERS = rf"(?:[*_\[]*{MASK}+[*_]*(?:,? (?:or|and|nor) |, | ?/ ?))*[*_\[]*$"
_FILLER = r"(?: (?:an?|any|the|its|our|old|new|separate|legacy|raw|bare|unused|files?|called)){0,3}"
_GONE_BEFORE = re.compile(
    r"\b(?:formerly|previously|used to be|was(?: called| named)?|renamed(?: from)?|removed|deleted"
    rf"|dropped|replace[sd]|supersede[sd]|no longer \w+|(?:old|former)(?: \w+)?)"
    rf"{_FILLER}:? {_OTHERS}",
    re.IGNORECASE,
)
_GONE_AFTER = re.compile(
    rf"[*_]*(?:(?:,? (?:or|and) |, ){MASK}+)*(?: \w+)? \(?(?:(?:was|were|(?:has|have) been|is now)"
    r" (?:removed|deleted|dropped|renamed|replaced|moved|retired)|(?:is|are) (?:now )?gone"
    r"|no longer exists?|(?:do|does)(?: not|n't) exist|removed\)|deleted\))",
    re.IGNORECASE,
)
_WARNING = re.compile(
    r"\b(?:(?:never|not|do(?:es)?n't|shouldn't|avoid)[*_]*"
    r"(?: (?:(?:re-?)?(?:create|add|introduce)|have|use|using|import|write|run|name it))?"
    rf"|instead of|rather than|no){_FILLER}:? {_OTHERS}",
    re.IGNORECASE,
)
# "Never use `x` in a loop" is advice about `x`, and "Never use `x`." is a warning against it.
_CLAUSE_END = re.compile(r"[*_]*(?:$|[,:)(]| [-—–(]|—| (?:or|and|nor|anymore|directly|files?)\b)")
_EXAMPLE = re.compile(
    r"(?:\be\.g\b|\b(?:for (?:example|instance)|such as|like|examples?[*_]*:|say,))[^)]*$",
    re.IGNORECASE,
)
_PAST = re.compile(
    r"\b(?:was|were|had|used to|formerly|previous(?:ly)?|old|legacy|removed|deleted|dropped|renamed"
    r"|replace[sd]|deprecated|no longer|originally|migrat\w+|historical\w*|moved|until)\b|→|->"
    r"|\b(?:their|(?:(?:the|our) \w+|another|other|that|separate) repo(?:sitor(?:y|ies))?"
    r"|in (?:tests?|CI|production|development|staging))\b",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"n't\b|\b(?:not?|never|without|avoid|will|would|could|might|may|if|unless|optional\w*"
    r"|planned|future|todo|proposed|creat\w+|adds?|adding|new|generat\w+|writes?|written|outputs?"
    r"|produces?|emits?|single|mirror\w*|saved?|saves|stores?|stored|cop(?:y|ies)|rename|named?|your|gitignored|ignored)\b",
    re.IGNORECASE,
)


def stance_of(masked: str, start: int, end: int) -> Stance:
    """The stance towards `masked[start:end]`, in prose whose code spans are made of `MASK`."""
    before = _SENTENCE_END.split(masked[max(0, start - _REACH) : start].rstrip(MASK))[-1]
    after = _SENTENCE_END.split(masked[end : end + _REACH].lstrip(MASK))[0]
    before, after = (re.sub(r"\s+", " ", text).replace("’", "'") for text in (before, after))
    near = re.sub(f"{MASK}+", MASK, before)[-_NEAR:]
    if _GONE_BEFORE.search(near) or _GONE_AFTER.match(after):
        return Stance.EXEMPT
    warning = _WARNING.search(near)
    if warning and (_CLAUSE_END.match(after) or re.search(r"(?i)\b(?:an?|any|no) ", warning[0])):
        return Stance.EXEMPT
    if _EXAMPLE.search(before):
        return Stance.EXAMPLE
    return stance_of_sentence(f"{re.split('(?i), (?:instead|but) ', before)[-1]} {after}")


@lru_cache(maxsize=64)
def stance_of_sentence(text: str) -> Stance:
    """The stance towards whatever the text names, wherever in it that stands."""
    if _PAST.search(text):
        return Stance.PAST
    return Stance.HEDGED if _HEDGE.search(text) else Stance.ASSERTED
