"""Saying why a whole file stands in for a symbol that a page cites."""

from ivar_memory.anchors.citations import read_citation
from ivar_memory.anchors.documents import format_of
from ivar_memory.anchors.documents.document import read_document
from ivar_memory.anchors.languages import language_of
from ivar_memory.anchors.parsing.syntax import refusal
from ivar_memory.anchors.trees import Tree, last_part
from ivar_memory.pages.model import Span


def means_a_symbol(page: str, span: Span, file: str) -> bool:
    """Whether a citation that led to a file asked for less than all of it."""
    citation = read_citation(page, span)
    if not citation or not (language_of(file) or format_of(file)):
        return False
    if citation.member:
        return True
    return bool(citation.name) and citation.name[-1] not in last_part(file).split(".")


def fallback_message(tree: Tree, path: str) -> str:
    """For a file that is not sound. Source code is not parsed again: it may crash the parser."""
    source = tree.read(path)
    cause = read_document(path, source).fault if format_of(path) else refusal(path, source)
    cause = cause or "it has a syntax error, or the parser gave up on it"
    return f"{path} is compared as a whole, not by the parts that pages cite: {cause}"
