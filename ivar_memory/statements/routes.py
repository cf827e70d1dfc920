"""The HTTP routes that a file declares, in the usual web frameworks or by its own path."""

import re
from collections.abc import Iterator
from string import ascii_letters
from typing import NamedTuple

from ivar_memory.statements.project import Project

METHODS = "GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS"
ANY = "*"  # Stands for a parameter, in whatever syntax.

_MAX_LINE = 500
_PARAMETER = re.compile(r"[:*$]|.*[{<\[(]")
_VERB = METHODS.lower()
# A call, decorator or attribute whose first argument is a path.
_DECLARATION = re.compile(
    rf"(?P<verb>(?i:{_VERB})|[aA]ll|Any|(?:api_|add_|add_api_)?route|Route|add_url_rule|websocket"
    r"|(?:re_)?path|Handle(?:Func)?|(?:Get|Post|Put|Patch|Delete|Request)Mapping)"
    rf"""\(\s*(?:(?:value|path) ?= ?)?r?["'`]"""
    rf"""(?:(?P<method>{METHODS}) )?(?P<path>[^"'`\s]{{0,200}})"""
    r"""["'`](?=(?P<rest>[^\n]{0,200}(?:\n[^\n]{0,200}){0,5}))"""
)
# Its literal start makes this the fast way to find where one may be.
_FIRST_STRING = re.compile(r"""\(\s*(?:(?:value|path) ?= ?)?r?["'`]""")
_CLIENT = re.compile(
    r"(?i)(?:\b(?:await|return)\b.*|=.*|axios|client|requests?|https?x?|fetch|session|ky)\.$"
)
_OPTIONS = re.compile(rf"""method: ['"]({METHODS})['"],\s*(?:url|path): ['"](/[^'"\s]*)['"]""")
_RAILS = re.compile(rf"""(?m)^[ \t]*({_VERB}|match|resources?) \(?[:"']([\w/:*.-]+)""")
_ROUTE_FILE = re.compile(
    r"(?:^|/)(?:app/(.*)/(?:route|page)|routes/(.*)/\+(?:server|page)|pages/(.*?)(?:/index)?"
    rf"|server/(?:routes/|(?=api/))(.*?)(?:/index)?(?:\.({_VERB}))?)\.(?:[jt]sx?|vue|svelte|astro)$"
)
_EXPORTED = re.compile(rf"\bexport\b[^\n(]*?\b({METHODS})\b|\bas ({METHODS})\b")


class Route(NamedTuple):
    path: str  # Of the file.
    line: int | None
    text: str
    methods: list[str]  # None are listed where any will do.

    @property
    def parts(self) -> tuple[str, ...]:
        return parts_of(self.text)


def parts_of(route: str) -> tuple[str, ...]:
    """The segments of a route, with `ANY` for each parameter."""
    route = re.sub(r"\([^()]*\)", "()", route).strip("^$")
    return tuple(ANY if _PARAMETER.match(part) else part for part in route.split("/") if part)


def is_route_file(path: str) -> bool:
    """Whether a file is a route by where it lies."""
    return bool(_ROUTE_FILE.search(path))


def routes_in(project: Project, path: str) -> list[Route]:
    def find() -> list[tuple[int, str, list[str]]]:
        source = project.code.text(path)
        found, line, counted = [], 1, 0
        for at, text, methods in sorted(_declared(path, source)):
            line, counted = line + source.count("\n", counted, at), at
            found.append((line, text, methods))
        return found

    rows = project.memo.get(f"routes {project.code.key(path)} {_is_rails(path)}", find)
    return [*(Route(path, *row) for row in rows), *_by_place(project, path)]


def _is_rails(path: str) -> bool:
    return path.endswith(".rb") and "routes" in path


def _declared(path: str, source: str) -> Iterator[tuple[int, str, list[str]]]:
    for found in _RAILS.finditer(source) if _is_rails(path) else ():
        if found[1].startswith("resource"):
            for ending in ("", "/:id", "/new", "/edit", "/:id/edit"):
                yield found.start(), found[2] + ending, []
        else:
            yield found.start(), found[2], [] if found[1] == "match" else [found[1].upper()]
    for found in _OPTIONS.finditer(source):
        yield found.start(), found[2], [found[1]]
    for bracket in (each.start() for each in _FIRST_STRING.finditer(source)):
        line = source[max(0, bracket - _MAX_LINE) : bracket].rpartition("\n")[2].lstrip()
        before = line.rstrip(ascii_letters + "_")
        call = _DECLARATION.match(source, bracket - len(line) + len(before))
        if call and _is_declaration(call, before):
            yield call.start(), call["path"], _methods(call)


def _is_declaration(found: re.Match[str], before: str) -> bool:
    """Tells `app.get("/x", handler)` from a client's request, and from a look-up in a map."""
    if re.match(r"//|# |\*|/\*", before):
        return False
    if before.startswith(("@", "#[")):
        return found["path"][:1] in ("/", "") or found["verb"].endswith("Mapping")
    if not found["rest"].lstrip().startswith(","):
        return False
    if found["verb"].endswith("path"):
        return not before.endswith(".")
    is_request = found["verb"].upper() in METHODS.split("|") and _CLIENT.search(before)
    return found["path"].startswith("/") and not is_request


def _methods(found: re.Match[str]) -> list[str]:
    verb = found["method"] or found["verb"].removesuffix("Mapping").upper()
    if verb in METHODS.split("|"):
        return [verb]
    rest = re.split(r"\n\s*(?:@|def |async |\.route|\w+\.)|\.route\(", found["rest"])[0]
    listed = re.findall(rf"""(?:["'.]|Method)((?i:{_VERB}))\b(?!\()|\b({_VERB})\(""", rest)
    return [(one or other).upper() for one, other in listed]


def _by_place(project: Project, path: str) -> Iterator[Route]:
    if found := _ROUTE_FILE.search(path):
        place = next((each for each in found.groups()[:4] if each), "")
        route = re.sub(r"(?:^|/)(?:\([^/]*\)|@[^/]*)", "", place)  # Groups are no part of it.
        exported = [one or other for one, other in _EXPORTED.findall(project.code.text(path))]
        yield Route(path, None, f"/{route}", [found[5].upper()] if found[5] else exported)
