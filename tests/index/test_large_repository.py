"""In a large repository nothing waits for the index, and the answers are the same in the end."""

import random
import sqlite3
import time
from contextlib import closing, suppress

import pytest

from ivar_memory.anchors.binder import Binder
from ivar_memory.index import binding
from ivar_memory.index.anchors import bind_all, stored_anchors
from ivar_memory.index.database import open_index
from ivar_memory.index.schema import index_file
from ivar_memory.index.stamps import is_large
from ivar_memory.search.answer import answer_query
from ivar_memory.staleness import background
from tests.repos import NOW

PAGES = [f"docs/memory/gotcha/limit-{number}.md" for number in range(6)]


@pytest.fixture
def large(repo):
    for number in range(300):
        repo.write(f"data/{'long-' * 20}{number}.txt", "")
    repo.write("a.py", "".join(f"MAX_SIZE_{number} = 3\n" for number in range(len(PAGES))))
    for number, path in enumerate(PAGES):
        repo.write(path, f"# Limit {number}\n\n`MAX_SIZE_{number}` is 3.\n")
    repo.commit()
    repo.edit("a.py", "MAX_SIZE_0 = 3", "MAX_SIZE_0 = 5")
    repo.commit()
    assert is_large(repo.hall)
    return repo


def anchors(repo):
    with open_index(repo.hall) as index:
        return [[anchor.symbol for anchor in stored_anchors(index, path)] for path in PAGES]


def test_the_text_output_answers_first_and_the_rest_follows(large):
    first = large.run("query", "limit").stdout
    assert PAGES[0] in first
    assert "pending:" in first
    deadline = time.monotonic() + 60
    while answer_query(large.hall, "limit", NOW, wait=False).pending:
        assert time.monotonic() < deadline
        time.sleep(1)
    later = large.run("query", "limit").stdout
    assert "pending:" not in later
    assert "`MAX_SIZE_0` is 5, not 3" in later
    assert "cites: MAX_SIZE_1" in later


def test_json_waits_for_the_whole_answer(large):
    answer = large.json("query", "limit")
    assert answer["pending"] == []
    assert [hit["path"] for hit in answer["hits"] if hit["drifted"]] == PAGES[:1]
    assert all(hit["anchors"] for hit in answer["hits"])


def test_a_pending_hit_is_not_called_current(large, monkeypatch):
    monkeypatch.setattr(background, "start_refresh", lambda hall, first: None)
    results = answer_query(large.hall, "limit", NOW, wait=False)
    assert results.pending == ("anchors", "drifted", "false_lines")
    assert {hit.drifted for hit in results.hits} == {None}


def test_another_process_can_write_while_pages_are_bound(large, monkeypatch):
    def bind(binder, path, spans):
        if path == PAGES[3]:
            with closing(sqlite3.connect(index_file(large.hall), timeout=0)) as other:
                other.execute("BEGIN IMMEDIATE")
            large.write(PAGES[0], "# Limit\n\n`MAX_SIZE_5` is 3.\n")
            large.run("list")
        return original(binder, path, spans)

    original = Binder.bind
    with monkeypatch.context() as patch, open_index(large.hall) as index:
        patch.setattr(Binder, "bind", bind)
        bind_all(index)
    assert anchors(large)[:2] == [[], ["MAX_SIZE_1"]]
    large.run("status")
    assert anchors(large)[0] == ["MAX_SIZE_5"]


@pytest.mark.parametrize("seed", range(3))
def test_an_index_built_in_stopped_pieces_is_the_same(large, monkeypatch, seed):
    def bind(binder, path, spans):
        if chance.random() < 0.4:
            raise KeyboardInterrupt
        bound.append(path)
        return original(binder, path, spans)

    original, chance, bound = Binder.bind, random.Random(seed), []
    monkeypatch.setattr(binding, "_BATCH_SECONDS", -1)
    monkeypatch.setattr(Binder, "bind", bind)
    while len(bound) < len(PAGES):
        with suppress(KeyboardInterrupt), open_index(large.hall) as index:
            bind_all(index)
    assert sorted(bound) == PAGES
    in_pieces = large.json("query", "limit")
    large.run("reindex")
    assert large.json("query", "limit") == in_pieces
