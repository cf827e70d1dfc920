from hypothesis import given
from hypothesis import strategies as st

from ivar_memory.base.hunks import hunks
from ivar_memory.staleness.evidence import edit_between

pieces = st.lists(st.sampled_from("abc{}"), max_size=12)


@given(pieces, pieces)
def test_an_edit_is_empty_only_between_equal_forms(old, new):
    assert bool(edit_between(old, new)) == (old != new)


@given(*[st.lists(st.integers(0, 20).map(str), max_size=30)] * 2)
def test_the_hunks_turn_the_old_into_the_new(old, new):
    patched = list(old)
    for at, removed, added in hunks(old, new):
        assert patched[at : at + len(removed)] == removed
        patched[at : at + len(removed)] = added
    assert patched == new


def test_a_long_stretch_of_repeats_is_one_hunk_and_spoils_no_other():
    old = ["a", "start", *"01" * 20_000, "end", "b"]
    new = ["A", "start", *"0011" * 10_000, "end", "B"]
    first, _, last = hunks(old, new)
    assert (first, last) == ((0, ["a"], ["A"]), (40_003, ["b"], ["B"]))


@given(pieces, pieces, pieces, pieces)
def test_an_insertion_is_the_same_whatever_surrounds_it(inserted, above, below, elsewhere):
    def inserting(above, below):
        return edit_between([*above, *below], [*above, *inserted, *below])

    assert inserting(above, below) == inserting(elsewhere, below) == inserting(above, elsewhere)
