import codecs

import pytest

from tests.features import FILE, PAGE, changes, double_timeout, passes, reviewed, start

LINK = "../../../src/db"


def fixed(repo):
    return repo.json("review", "--fix")


def rename_file(repo):
    repo.git("mv", FILE, "src/db/lake.py")


def test_a_renamed_file_is_cited_in_each_spelling_that_the_author_used(pool):
    body = (
        "`src/db/{0}.py`, `db/{0}.py`, `{0}.py:8`, `{0}.py` twice: `{0}.py`, `./src/db/{0}.py`\n"
        "`src/db/{0}.py#acquire`, `{0}.py::Pool.release`, `db.{0}.Pool`\n"
        '[{0}.py]({1}/{0}.py#L3 "Title"), [`db/{0}.py`]({1}/{0}.py), [the pool]({1}/{0}.py)\n'
        "[{0}.py][code]\n\n[code]: <{1}/{0}.py>"
    )
    start(pool, body.format("pool", LINK))
    rename_file(pool)
    assert "ivar-memory review --fix" in pool.run("review").stdout
    report = fixed(pool)
    assert pool.read(PAGE) == f"# Timeouts\n\n{body.format('lake', LINK)}\n"
    assert {"path": PAGE, "line": 3, "old": "db/pool.py", "new": "db/lake.py"} in report["fixed"]
    assert report["stale"] == []
    assert passes(pool)


@pytest.mark.parametrize(
    ("mark", "codec"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")]
)
def test_no_other_byte_changes(pool, mark, codec):
    text = (
        "---\r\ntitle: 'The `pool.py`'\r\n---\r\n`{0}.py` é, pool.py, ~~`pool.py`~~\r\n\r\n"
        "```\r\n`pool.py`\r\n```\r\n<!-- `pool.py` -->\n\n    `pool.py`\n\n> - `{0}.py`"
    )
    pool.write(PAGE, mark + text.format("pool").encode(codec))
    pool.commit()
    pool.git("switch", "-qc", "feature")
    rename_file(pool)
    fixed(pool)
    assert (pool.root / PAGE).read_bytes() == mark + text.format("lake").encode(codec)


def test_a_renamed_class_takes_its_methods_along_and_needs_no_verdict(pool):
    pool.edit(FILE, "connection.reset()", "Pool.reset(connection)")
    body = "`{0}.acquire`, `{0}::release()`, `class {0}`, `acquire()` in `src/db/pool.py`"
    start(pool, body.format("Pool"))
    pool.edit(FILE, "Pool", "Lake")
    assert fixed(pool)["stale"] == []
    assert body.format("Lake") in pool.read(PAGE)


def test_a_citation_grows_only_where_it_would_not_resolve(pool):
    pool.write("other/lake.py", "x = 1\n")
    start(pool, "`pool.py` has `back_off(n)`.")
    rename_file(pool)
    pool.edit("src/db/lake.py", "back_off", "wait_longer")
    fixed(pool)
    assert "`db/lake.py` has `wait_longer(n)`." in pool.read(PAGE)


def test_a_name_that_is_too_plain_alone_gets_its_file(pool):
    start(pool, "`back_off` waits.")
    pool.edit(FILE, "back_off", "pause")
    assert fixed(pool)["stale"] == []
    assert "`src/db/pool.py#pause` waits." in pool.read(PAGE)


def test_a_moved_folder_is_followed(pool):
    start(pool, f"`src/db/` and [it]({LINK})")
    pool.git("mv", "src/db", "src/store")
    fixed(pool)
    assert "`src/store/` and [it](../../../src/store)" in pool.read(PAGE)


def test_a_rename_with_an_edit_still_needs_a_verdict(pool):
    start(pool, "`Pool.acquire` waits.")
    pool.edit(FILE, "acquire", "take")
    double_timeout(pool)
    (page,) = fixed(pool)["stale"]
    assert (page["edited"], page["reasons"][0]["anchor"]) == (False, "Pool.take")
    pool.run("review", "--confirm", status=1)


@pytest.mark.parametrize("cited", ["`try_again`", "`src/retry.py`"])
def test_code_that_only_follows_a_rename_is_not_stale(pool, cited):
    pool.write("src/retry.py", "from db.pool import back_off\ndef try_again():\n  back_off(1)\n")
    start(pool, cited)
    pool.edit("src/retry.py", "back_off", "wait_longer")
    assert len(changes(pool)) == 1  # So far it calls something else.
    pool.edit(FILE, "back_off", "wait_longer")
    assert changes(pool) == []
    pool.edit(FILE, "2**attempt", "3**attempt")
    assert len(changes(pool)) == 1


def test_a_string_that_changes_with_a_rename_is_an_edit(pool):
    pool.write("src/retry.py", "def try_again():\n  send('back_off', back_off(1))\n")
    start(pool, "`try_again`")
    for file in (FILE, "src/retry.py"):
        pool.edit(file, "back_off", "wait_longer")
    assert changes(pool) == [(2, "modified")]


def test_an_update_page_has_only_its_links_mended(pool):
    update = pool.page("update/001-pool", f"Added `back_off` to [this]({LINK}/pool.py).\n")
    start(pool, "Nothing.")
    rename_file(pool)
    pool.edit("src/db/lake.py", "back_off", "wait_longer")
    fixed(pool)
    assert pool.read(update) == f"Added `back_off` to [this]({LINK}/lake.py).\n"
    assert "gap.no_update_page" in [gap.code for gap in reviewed(pool).gaps]


@pytest.mark.parametrize(
    ("file", "code", "cited"),
    [
        ("naming.go", "package {}\n\nfunc ToKey(name string) {{}}\n", "`{}.ToKey(name)`"),
        ("keys.go", "package {}\n\nfunc ToKey(name string) {{}}\n", "`{}.ToKey(name)`"),
        ("KeyMaker.java", "package app.{};\n\nclass KeyMaker {{}}\n", "`app.{}.KeyMaker`"),
        ("keys.py", "def to_key(name):\n    pass\n", "`{}.to_key`"),
    ],
)
def test_a_citation_follows_its_renamed_package(pool, file, code, cited):
    pool.write(f"app/naming/{file}", code.format("naming"))
    start(pool, cited.format("naming"))
    pool.git("mv", "app/naming", "app/names")
    pool.write(f"app/names/{file}", code.format("names"))
    assert changes(pool) == [(1, "moved")]
    assert fixed(pool)["stale"] == []
    assert cited.format("names") in pool.read(PAGE)


def test_a_go_package_that_keeps_its_name_in_another_folder_is_cited_as_before(pool):
    pool.write("naming/naming.go", "package naming\n\nfunc ToKey() {}\n")
    start(pool, "`naming.ToKey()`")
    pool.git("mv", "naming", "names")
    assert changes(pool) == []


def test_a_renamed_name_is_also_mended_where_a_block_uses_it(pool):
    start(pool, "Call `back_off`:\n\n```\nback_off(1)\nback_off(2)\n```")
    pool.edit(FILE, "back_off", "wait_longer")
    pool.run("review", "--fix")
    assert "wait_longer(1)\nwait_longer(2)" in pool.read(PAGE) and passes(pool)
