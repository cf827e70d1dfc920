import codecs
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivar_memory.authoring.delete import delete_page
from ivar_memory.authoring.patch import Patch, patch_page
from ivar_memory.authoring.splice import Document
from ivar_memory.base.errors import BadInput
from ivar_memory.pages.place import Place
from ivar_memory.pages.read import parse_page
from ivar_memory.sessions import spool
from ivar_memory.sessions.recording import open_observations
from ivar_memory.sessions.timeline import list_sessions
from ivar_memory.storage.events import ENDED, PROMPTED, TOOL, Event
from tests.repos import NOW

PATH = "docs/memory/gotcha/one.md"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def patched(repo, before, **patch):
    repo.write(PATH, before)
    patch_page(repo.hall, "one", Patch(**patch), NOW)
    return (repo.root / PATH).read_bytes()


@pytest.mark.parametrize(
    ("mark", "codec"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_edit_keeps_every_other_byte(repo, mark, codec, ending):
    def page(tags, added, body):
        text = f"---\n# Mine\ntags: {tags}  # why\n\nTitle:   1.10\n{added}---\né\n{body}"
        return mark + text.replace("\n", ending).encode(codec)

    patch = {"old": "a\nb", "new": "c\nd\ne", "tags": ["no"], "pinned": True}
    after = patched(repo, page("[x]", "", "a\nb"), **patch)
    assert after == page("['no']", "pinned: true\n", "c\nd\ne")


@pytest.mark.parametrize(
    ("before", "patch", "after"),
    [
        ("# T\n", {"pinned": True}, "---\npinned: true\n---\n# T\n"),
        ("# T\n", {"pinned": False, "tags": []}, "# T\n"),
        ("---\n---", {"pinned": True}, "---\npinned: true\n---"),
        ("---\ntags: a, b\n---\n", {"tags": ["a", "b"]}, "---\ntags: a, b\n---\n"),
        ("---\ntags:\ntitle: T\n---\n", {"tags": ["a"]}, "---\ntags: [a]\ntitle: T\n---\n"),
        (
            "---\ntags:\n- a\n# in\n- b\n# out\n---\n",
            {"tags": []},
            "---\ntags: []\n# in\n# out\n---\n",
        ),
        (
            "---\ntags: # why\n- a # this\n- b\n---\n",
            {"tags": ["c"]},
            "---\ntags: [c]\n# why\n# this\n---\n",
        ),
        (
            "---\n  title: 日本\n  pinned: no\n---\n",
            {"pinned": True},
            "---\n  title: 日本\n  pinned: true\n---\n",
        ),
        (
            "---\nexpires-at: 2031-01-01\ntitle: T\n---\n",
            {"expires_at": ""},
            "---\ntitle: T\n---\n",
        ),
        (
            "\n---\ntitle: T\n---\n",
            {"relations": [("see", "a/b")]},
            "\n---\ntitle: T\nrelations:\n- {type: see, target: a/b}\n---\n",
        ),
        ("---\ntitle: a: b\n---\n", {"old": "a: b", "new": "ab"}, "---\ntitle: ab\n---\n"),
        (f"Use {TOKEN}\n", {"old": TOKEN, "new": "<key>"}, "Use <key>\n"),
    ],
)
def test_a_patch_changes_only_what_it_names(repo, before, patch, after):
    assert patched(repo, before.encode(), **patch) == after.encode()


def test_bytes_that_are_not_utf8_stay(repo):
    assert patched(repo, b"caf\xe9 one\n", old="one", new="two") == b"caf\xe9 two\n"


@given(st.text("a\r\n"), st.text("a\r\n"), st.text("b\n"))
def test_any_mix_of_line_ends_stays_around_a_replacement(head, tail, new):
    document = Document(f"{head}X{tail}".encode())
    document.replace((at := document.text.index("X"), at + 1, f"<{new}>"))
    assert document.data().startswith(f"{head}<".encode())
    assert document.data().endswith(f">{tail}".encode())


HEADER_LINES = [
    *("title: T", "title: |\n  a\n\n  b", "# note", "", "tags:", "tags: [a,\n  b] # c", "Tags: a"),
    *("tags:\n- a\n  # in\n- b", "tags: >\n  a\n", "'tags': !!seq [a]", "? tags\n: [a]", "x: 😀"),
    *("pinned: no", "expires_at: 2031-01-01", "relations:\n  - type: a\n    target: b", "  y: z"),
    *(
        "x: a\u2028b",
        "x: 'a\x85b'",
        "tags: &a [a]",
        "x: \ufeff",
        "pinned:\tno\t# c",
        "...",
        "--- a",
    ),
]
FIELDS = {
    "tags": st.lists(st.sampled_from(["no", "a: b", "é", "1.10", "[x"]), unique=True),
    "pinned": st.booleans(),
    "expires_at": st.sampled_from([None, "2032-01-01T00:00:00Z"]),
}


@given(st.lists(st.sampled_from(HEADER_LINES), max_size=4), st.fixed_dictionaries(FIELDS))
def test_setting_fields_in_any_front_matter_is_refused_or_changes_only_them(lines, fields):
    before = "\n".join(["---", "kind: gotcha", *lines, "---", "Body"]).encode()
    document, place = Document(before), Place(PATH, "gotcha", "one")
    if document.set_fields(fields):
        old, new = parse_page(place, before), parse_page(place, document.data())
        assert (list(new.tags), new.pinned, new.expires_at) == tuple(map(fields.get, FIELDS))
        assert (new.title, new.body) == (old.title, old.body)
        assert [each[:2] for each in new.relations] == [each[:2] for each in old.relations]
        assert document.data().count(b"#") == before.count(b"#")


@pytest.mark.parametrize(
    ("before", "patch", "code"),
    [
        ("one", {}, "usage.invalid"),
        ("one", {"old": "one"}, "usage.invalid"),
        ("one", {"old": "two", "new": ""}, "page.no_match"),
        ("aaa", {"old": "aa", "new": ""}, "page.match_ambiguous"),
        ("one", {"old": "one", "new": TOKEN}, "lint.secret"),
        (f"X{TOKEN[3:]}", {"old": "X", "new": "ghp"}, "lint.secret"),
        ("one", {"tags": [TOKEN]}, "lint.secret"),
        ("one", {"old": "one", "new": "big " * 70_000}, "lint.too_large"),
        ("one", {"tags": ["a"] * 200_000}, "lint.too_large"),
        ("one", {"expires_at": "soon"}, "page.invalid"),
        ("---\ntitle: T\n---\n", {"old": "T", "new": "a: b"}, "lint.frontmatter_invalid"),
        ("---\ntitle: a: b\n---\n", {"pinned": True}, "page.invalid"),
        ("---\n{title: T, tags: [a]}\n---\n", {"tags": ["b"], "pinned": True}, "page.invalid"),
    ],
)
def test_a_refused_patch_changes_nothing(repo, before, patch, code):
    with pytest.raises(BadInput) as refusal:
        patched(repo, before.encode(), **patch)
    assert (refusal.value.code, repo.read(PATH)) == (code, before)
    assert TOKEN not in refusal.value.message


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_only_a_page_of_this_hall_that_is_no_update_is_changed_or_deleted(repo, tmp_path):
    repo.write(PATH, "one")
    repo.write("README.md", "one")
    update = repo.page("update/001-first", "one")
    (outside := tmp_path / "outside.md").write_text("one", encoding="utf-8")
    os.symlink(outside, repo.root / "docs/memory/gotcha/out.md")
    os.symlink(repo.root / update, repo.root / "docs/memory/gotcha/alias.md")
    os.symlink(tmp_path, repo.root / "docs/memory/concept")
    unsafe = [str(repo.root / PATH), "C:\\one.md", f"docs/../{PATH}", "..\\outside.md", "alias"]
    unsafe += ["docs/memory/gotcha/out.md", "docs/memory/concept/outside.md"]
    codes = dict.fromkeys(unsafe, "page.path_unsafe")
    for name, code in (
        codes | {"first": "page.append_only", "README.md": "page.not_found"}
    ).items():
        with pytest.raises(BadInput) as patching:
            patch_page(repo.hall, name, Patch("one", "two"), NOW)
        with pytest.raises(BadInput) as deleting:
            delete_page(repo.hall, name, NOW)
        assert patching.value.code == deleting.value.code == code
    assert outside.read_text(encoding="utf-8") == repo.read(update) == repo.read(PATH) == "one"


def test_deleting_names_the_pages_that_linked_to_it(repo):
    repo.write(PATH, "one")
    other = repo.page("concept/two", "See [[one]].")
    assert delete_page(repo.hall, "gotcha/one", NOW) == (PATH, True, [other])
    assert not (repo.root / PATH).exists()


def test_patches_at_once_all_take_effect(repo):
    repo.write(PATH, "abcdef")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda c: patch_page(repo.hall, PATH, Patch(c, c.upper()), NOW), "abcdef"))
    assert repo.read(PATH) == "ABCDEF"


def test_a_pin_and_a_note_on_a_session_page_outlive_its_next_version(repo):
    def converse(text, seconds):
        edit = {"tool": "Edit", "action": "edit", "files": ["a.py"], "failed": False}
        for step, (event, data) in enumerate([(PROMPTED, {}), (TOOL, edit), (ENDED, {})]):
            at = NOW.timestamp() - seconds + step
            spool.append(repo.hall, Event(repo.hall, event, text, at, "one", "codex", data))
        with open_observations(repo.hall, NOW) as db:
            return list_sessions(db, NOW).sessions[0].page

    path = converse("First", 60)
    patch_page(repo.hall, path, Patch("## Notes\n", "## Notes\nMine.\n", pinned=True), NOW)
    page = repo.read(converse("Second", 30))
    assert all(text in page for text in ("pinned: true", "Mine.", "Second"))
