import time

import pytest

from tests.features import PAGE

APP = 'import os\n\nos.environ["POOL_SIZE_LIMIT"]\n'


@pytest.fixture
def paged(pool):
    pool.write("app.py", APP)
    pool.write(PAGE, "# Timeouts\n\nSet `POOL_SIZE_LIMIT`.\n")
    pool.commit()
    return pool


def false_lines(repo):
    time.sleep(0.05)  # An answer is kept only once the file times can be trusted.
    return [each["line"] for each in repo.json("query", "timeouts")["hits"][0]["false_lines"]]


def test_hits_and_shown_pages_say_which_line_is_false_and_why(paged):
    paged.write("app.py", "import os\n")
    [found] = paged.json("show", "timeouts")["false_lines"]
    assert found == {
        "line": 3,
        "kind": "name",
        "text": "POOL_SIZE_LIMIT",
        "message": found["message"],
    }
    assert paged.json("query", "timeouts")["hits"][0]["false_lines"] == [found]
    for command in ("show", "query"):
        assert f"line 3 is false: {found['message']}" in paged.run(command, "timeouts").stdout


def test_false_lines_follow_edits_of_evidence_and_of_the_page_and_checkouts(paged):
    assert false_lines(paged) == []
    paged.write("app.py", "import os\n")
    assert false_lines(paged) == [3]
    paged.write("app.py", APP)
    assert false_lines(paged) == []
    paged.git("switch", "-qc", "other")
    paged.git("rm", "-q", "app.py")
    paged.commit()
    assert false_lines(paged) == [3]
    paged.edit(PAGE, "Set", "A remark.\n\nSet")
    assert false_lines(paged) == [5]
    paged.commit()
    paged.git("switch", "-q", "main")
    assert false_lines(paged) == []


def test_a_warm_query_marks_false_lines_without_git_the_parsers_or_the_engine(paged):
    paged.write("app.py", "import os\n")
    assert false_lines(paged) == [3]
    done = paged.run("query", "timeouts", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "line 3 is false" in done.stdout
    assert "sqlite3" in imported
    assert not imported & {"ivar_memory.repo.git", "tree_sitter", "ivar_memory.statements"}
