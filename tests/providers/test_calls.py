"""Tool calls of the clients that have no recording, in the shapes that their source gives."""

import pytest

from ivar_memory.providers import payloads_of
from ivar_memory.providers.tool_calls import ToolCall


def moment_of(provider, tool, arguments, **fields):
    event = "postToolUse" if provider == "cursor" else "PostToolUse"
    payload = {"hook_event_name": event, "tool_name": tool, "tool_input": arguments}
    return payloads_of(provider).read(payload | fields)


@pytest.mark.parametrize(
    ("provider", "tool", "arguments", "read", "written"),
    [
        ("omp", "read", {"path": "lib/a.py:10-20:raw"}, ["lib/a.py"], []),
        ("omp", "read", {"path": "https://example.invalid/a.py"}, [], []),
        ("omp", "edit", {"input": "", "paths": ["lib/a.py", "b.py"]}, [], ["lib/a.py", "b.py"]),
        ("omp", "bash", {"command": "cat a.py", "cwd": "lib"}, ["lib/a.py"], []),
        ("cursor", "Shell", {"command": "cat a.py", "working_directory": "lib"}, ["lib/a.py"], []),
        ("deepseek", "pwsh", {"command": "Get-Content lib/a.py"}, ["lib/a.py"], []),
        ("deepseek", "read", {"file_path": "設計\u3000書.md"}, ["設計\u3000書.md"], []),
    ],
)
def test_a_call_names_its_files(repo, provider, tool, arguments, read, written):
    repo.write("lib/a.py", "")
    call = ToolCall(repo.hall, moment_of(provider, tool, arguments, cwd=str(repo.root)))
    assert (call.read, call.written) == (read, written)


def test_omps_way_of_calling_an_mcp_tool_is_no_edit():
    assert moment_of("omp", "write", {"path": "xd://mcp__ivar_memory_memory_query"}) is None


@pytest.mark.parametrize(
    ("output", "error"),
    [
        ("[stderr]\nNo such file\n[exit code: 2]", "Exit code 2\n[stderr]\nNo such file"),
        ("[exit code: 2]\nis what the log says\n", None),
    ],
)
def test_deepseek_tells_of_a_failed_command_in_its_last_line(output, error):
    assert moment_of("deepseek", "bash", {"command": "ls"}, tool_response=output).error == error


def test_cursors_windows_folder_loses_the_slash_before_its_drive():
    assert moment_of("cursor", "Read", {}, workspace_roots=["/c:/work"]).cwd == "c:/work"
