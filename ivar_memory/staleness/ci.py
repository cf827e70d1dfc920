"""What a CI service says about the change that it is checking."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

_TARGET_BRANCH = (
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",  # GitLab
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",  # Azure Pipelines
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
    "CHANGE_TARGET",  # Jenkins
)
_SIGNS = ("CI", "GITHUB_ACTIONS", "GITLAB_CI", "TF_BUILD", "JENKINS_URL")


class Ci(NamedTuple):
    active: bool = False
    target_branch: str | None = None
    previous_commit: str | None = None  # Before this push, or below this entry of a merge queue.


def read_ci(environ: Mapping[str, str]) -> Ci:
    event = _github_event(environ.get("GITHUB_EVENT_PATH"))
    queued = event.get("merge_group")
    previous = queued.get("base_sha") if isinstance(queued, dict) else event.get("before")
    previous = previous or environ.get("CI_COMMIT_BEFORE_SHA")
    target = next(filter(None, map(environ.get, _TARGET_BRANCH)), None)
    return Ci(
        active=any(environ.get(name, "").lower() not in ("", "0", "false") for name in _SIGNS),
        target_branch=target and target.removeprefix("refs/heads/"),
        # The first push of a branch has a previous commit of all zeros.
        previous_commit=previous if isinstance(previous, str) and previous.strip("0") else None,
    )


def _github_event(path: str | None) -> dict[str, Any]:
    try:
        with open(path or "", "rb") as file:
            event = json.load(file)
    except (OSError, ValueError):
        return {}
    return event if isinstance(event, dict) else {}
