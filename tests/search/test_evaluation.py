import json

import pytest

from ivar_memory.base.errors import BadInput
from ivar_memory.search.evaluation import MAX_BYTES, first_right, read_questions, scores

GOOD = '{"query": "café", "relevant": ["a.md"]}'


def test_scores_count_only_the_first_ten():
    assert first_right("abcdefghijk", {"k"}) is None
    assert first_right("abc", {"c", "b"}) == 2
    assert scores([1, 2, 10, None]) == (4, 0.25, 0.5, 0.4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_from_any_editor_is_read(tmp_path, encoding):
    (file := tmp_path / "q").write_bytes(f"{GOOD}\r\n\r\n{GOOD}\r\n".encode(encoding))
    read = [(each.query, each.line) for each in read_questions(str(file))]
    assert read == [("café", 1), ("café", 3)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f"[\n{GOOD},\n\n{GOOD},\n]\n", [2, 4]),
        (json.dumps([json.loads(GOOD)] * 2, indent=1), [2, 8]),
        (f"\ufeff{GOOD}\r\ufeff{GOOD}", [1, 2]),
        ('{"Query": "café", " RELEVANT": "a.md", "id": null}', [1]),
    ],
)
def test_an_array_joined_files_and_keys_in_another_case_are_read(tmp_path, text, lines):
    (file := tmp_path / "q").write_bytes(text.encode())
    expected = [(str(line), "untyped", "café", ("a.md",), line) for line in lines]
    assert read_questions(str(file)) == expected


def test_a_type_is_one_group_however_it_is_spelled(tmp_path):
    rows = [json.loads(GOOD) | {"type": name} for name in ("Symptom", " symptom ", "SYMPTOM")]
    (file := tmp_path / "q").write_bytes(json.dumps(rows).encode())
    assert {each.type for each in read_questions(str(file))} == {"Symptom"}


def test_a_file_past_the_limit_is_refused(tmp_path):
    with open(tmp_path / "q", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(BadInput, match="over 16 MiB"):
        read_questions(file.name)


@pytest.mark.parametrize(
    "bad",
    [b"{", b"[]", b'{"query": "a"}', b'{"query": " ", "relevant": []}', b"\xe9", b"[" * 99_999],
    ids=lambda bad: repr(bad[:20]),
)
def test_a_malformed_line_is_named(tmp_path, bad):
    (file := tmp_path / "q").write_bytes(GOOD.encode() + b"\n\n" + bad)
    with pytest.raises(BadInput, match="line 3"):
        read_questions(str(file))


def test_eval_scores_by_type_and_lists_what_went_wrong(repo):
    path = repo.page("gotcha/pool", "# Pool\n\nSockets leak.\n")
    repo.page("concept/cache", "# Cache\n\nKeys expire.\n")
    rows = [
        {"type": "a", "query": "sockets", "relevant": [path]},
        {"type": "a", "query": "keys", "relevant": ["concept/cache"]},
        {"type": "b", "query": "keys", "relevant": ["gotcha/pool.md"], "id": "wrong"},
        {"type": "b", "query": "keys", "relevant": ["gone.md"]},
        {"type": "none", "query": "bread", "relevant": []},
    ]
    repo.write("q.jsonl", "\n".join(map(json.dumps, rows)))
    result = repo.json("eval", "q.jsonl")
    assert result["overall"] == {"queries": 4, "hit_at_1": 0.5, "hit_at_5": 0.5, "mrr_at_10": 0.5}
    assert {name: each["hit_at_1"] for name, each in result["by_type"].items()} == {"a": 1, "b": 0}
    assert [miss["id"] for miss in result["misses"]] == ["wrong", "4"]
    assert [each["first"] for each in result["unanswerable"]] == [None]
    assert result["warnings"][0]["message"].startswith("line 4: no page is named gone.md")
    assert repo.json("eval", "absent.jsonl", status=2)["error"]["code"] == "eval.unreadable"
