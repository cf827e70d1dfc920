import pytest

from ivar_memory.providers import PROVIDERS, payloads_of
from ivar_memory.providers.hook_event import HookEvent
from tests.hooks.recordings import RECORDED, STEPS, recorded


@pytest.mark.parametrize("name", RECORDED)
def test_each_recorded_event_is_answered_under_its_own_event_name(repo, name):
    provider = payloads_of(name)
    for step in STEPS:
        event = provider.read(recorded(repo, step, name))
        inner = {"hookEventName": event.hook, "additionalContext": "text"}
        assert provider.reply(event, "text") == {"hookSpecificOutput": inner}
        assert provider.reply(event, "") is not None


@pytest.mark.parametrize("name", PROVIDERS)
def test_nothing_is_injected_at_the_end(name):
    assert payloads_of(name).reply(HookEvent("ended", "SessionEnd", "s", "."), "text") is None


def test_cursor_takes_the_text_at_the_top():
    cursor = payloads_of("cursor")
    event = cursor.read({"hook_event_name": "postToolUse", "conversation_id": "s"})
    assert cursor.reply(event, "text") == {"additional_context": "text"}


@pytest.mark.parametrize("tool", ["read_file", "run_shell_command"])
def test_gemini_gets_nothing_after_a_tool_that_reported_an_error(tool):
    gemini = payloads_of("gemini")
    response = {"error": {"message": "Not found"}}
    payload = {"hook_event_name": "AfterTool", "tool_name": tool, "tool_response": response}
    assert gemini.reply(gemini.read(payload), "") is None
