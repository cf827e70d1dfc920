import json

from hypothesis import given
from hypothesis import strategies as st

from ivar_memory.base.json_tokens import strict
from ivar_memory.install.formats.json_text import remove_value, set_value

GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", ' // "c, }\n', "/* ], */", "\n\n"])
VALUES = st.sampled_from(["1.10", '"a // b,]"', '"\\""', "[1,]", '{"k": null}', "[ ]"])


@st.composite
def documents(draw):
    def gap():
        return draw(GAPS)

    keys = "abc"[: draw(st.integers(1, 3))]
    members = ",".join(f'{gap()}"{key}":{gap()}{draw(VALUES)}{gap()}' for key in keys)
    return f"{gap()}{{{members}{draw(st.sampled_from(['', ',' + gap()]))}}}{gap()}"


def meaning(text):
    return json.loads(strict(text))


@given(documents())
def test_removing_what_was_added_restores_the_text(text):
    edited = set_value(text, ["x", "y"], [1])
    assert meaning(edited) == meaning(text) | {"x": {"y": [1]}}
    assert remove_value(edited, ["x", "y", 0]) == text


@given(documents(), st.data())
def test_removing_a_member_keeps_the_others(text, data):
    wanted = meaning(text)
    key = data.draw(st.sampled_from(sorted(wanted)))
    del wanted[key]
    assert meaning(remove_value(text, [key])) == wanted
