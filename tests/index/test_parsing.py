from ivar_memory.index import parsing
from ivar_memory.pages.place import Place


def test_other_processes_parse_pages_as_this_one_does(monkeypatch):
    monkeypatch.setattr(parsing, "_BATCH_BYTES", 10_000)
    place = Place("docs/memory/gotcha/a.md", "gotcha", "a")
    pages = [(n, place, b"# Trap %d\n\n`parseHeader` and [[b]]" % n) for n in range(60)]
    expected = [(label, parsing.rows_of(place, data)) for label, _, data in pages]
    assert list(parsing.rows_of_each(pages, count=10_000)) == expected
