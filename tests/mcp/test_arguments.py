"""Whatever a model passes, each tool answers or refuses in words."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ivar_memory.mcp.tools import TOOLS
from tests.features import FILE, POOL, start
from tests.mcp.client import Client
from tests.repos import Repo

_SOUND = {"path": "timeouts", "kind": "gotcha", "to": "codex", "verdict": "still_valid"}
_AWKWARD = ["", " ", "../../out", "/out", "C:out", "a\0b", "\ud83d", "--help", "[1", "²", "é" * 300]

texts = st.sampled_from([*_AWKWARD, "9" * 30, "9999-12-31", "0001-01-01"]) | st.text(max_size=20)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


def fitting(schema, name=""):
    """Values of the right type, since only those get past the check of types."""
    match schema["type"]:
        case "object":
            fields = {key: fitting(inner, key) for key, inner in schema["properties"].items()}
            required = {key: fields.pop(key) for key in schema.get("required", ())}
            return st.fixed_dictionaries(required, optional=fields)
        case "array":
            return st.lists(fitting(schema["items"], name), max_size=2)
        case "string":
            return st.just(_SOUND.get(name, "pool")) | texts
    return st.integers() if schema["type"] == "integer" else st.booleans()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("arguments") / "repo")
    repo.write(FILE, POOL)
    start(repo, "`Pool.acquire` gives up when the pool is exhausted.")
    with Client(repo.root) as client:
        yield repo, client


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
@settings(max_examples=8)
@given(data=st.data())
def test_no_arguments_break_a_tool(served, tool, data):
    repo, client = served
    schema = tool.listing.input_schema
    wrong = st.dictionaries(st.sampled_from(list(schema["properties"])), anything, max_size=1)
    result = client.result(tool.name, **data.draw(fitting(schema)) | data.draw(wrong))
    if result["isError"]:
        error = result["structuredContent"]["error"]
        assert error["code"] not in ("internal.error", "io.failed", "db.failed"), error
    assert list(repo.root.parent.iterdir()) == [repo.root]
