from ivar_memory.pages.place import Place
from ivar_memory.search.indexing.parsing import digest, digest_all


def test_other_processes_digest_pages_as_this_one_does():
    place = Place("docs/memory/gotcha/a.md", "gotcha", "a")
    pages = [(n, place, b"# Trap %d\n\n`parseHeader` and [[b]]" % n) for n in range(1100)]
    expected = [(label, digest(place, data)) for label, _, data in pages]
    assert list(digest_all(pages, count=10_000)) == expected
