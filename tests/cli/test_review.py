import shlex

import pytest
from markdown_it import MarkdownIt

from tests.features import FILE, PAGE, POOL, confirmed, double_timeout, start


@pytest.fixture
def stale(repo):
    repo.write(FILE, POOL)
    start(repo, "Mind `Pool.acquire` under load.")
    double_timeout(repo)
    return repo


def test_a_blocked_gate_shows_its_evidence_and_the_command_that_unblocks_it(stale):
    shown = stale.run("gate", status=1).stdout
    assert (
        f"{PAGE}:3  stale\n"
        "  3 | Mind `Pool.acquire` under load.\n"
        f"  cites `Pool.acquire`, changed in {FILE}:9\n"
        "  -        if waited > self.timeout:\n"
        "  +        if waited > self.timeout * 2:\n"
    ) in shown
    assert stale.git("status", "--porcelain") == f"M {FILE}"
    command = next(line for line in shown.splitlines() if "--confirm" in line)
    assert "Commit the receipt" in stale.run(*shlex.split(command)[1:]).stdout
    assert "Passed" in stale.run("gate").stdout


def test_the_gates_json_is_the_reviews_with_its_own_keys(stale):
    review, gate = stale.json("review"), stale.json("gate", status=1)
    assert review.pop("suggestions") == []
    assert review.items() <= gate.items()
    assert (gate["ok"], gate["skipped"], gate["feature"]) == (False, None, "feature")
    assert [blocker["code"] for blocker in gate["blockers"]] == ["deliver.memory_not_reviewed"]
    (page,) = gate["stale"]
    assert (page["path"], page["needs_verdict"], page["verdict"]) == (PAGE, True, None)
    assert page["reasons"][0].keys() >= {"anchor", "path", "symbol", "change", "now"}


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["review", "--confirm"], 1, "review.verdict_missing"),
        (["review", "--stale", "timeouts=updated"], 2, "usage.invalid"),
        (["review", "--confirm", "--stale", "timeouts"], 2, "usage.invalid"),
        (["review", "--confirm", "--stale", "nope=updated"], 2, "page.not_found"),
        (["gate", "--base", "nope"], 2, "review.base_unknown"),
        (["gate", "--format", "pdf"], 2, "usage.invalid"),
        (["gate", "--skip-memory-review", " "], 2, "deliver.skip_reason_missing"),
    ],
)
def test_a_refusal_has_a_code_a_hint_and_its_exit_status(stale, arguments, status, code):
    error = stale.json(*arguments, status=status)["error"]
    assert (error["code"], bool(error["hint"])) == (code, True)


def test_a_skip_lifts_the_missing_review_but_not_an_invalid_page(stale):
    assert stale.json("gate", "--skip-memory-review", "hotfix")["skipped"] == "hotfix"
    stale.page("gotcha/new", "See [[nothing]].")
    stale.write("docs/memory/gotchas/typo.md", "Misplaced.")
    gate = stale.json("gate", "--skip-memory-review", "hotfix", status=1)
    assert [blocker["code"] for blocker in gate["blockers"]] == ["deliver.memory_invalid"]
    assert {issue["code"] for issue in gate["issues"]} == {"lint.link_broken", "lint.kind_unknown"}


def test_require_review_wants_a_receipt_even_with_nothing_stale(repo):
    start(repo, "A link that was [[broken]] before the feature does not block it.")
    repo.run("gate")
    repo.run("gate", "--require-review", status=1)
    repo.run("review", "--confirm")
    repo.run("gate", "--require-review")


def test_github_gets_annotations_on_the_page_and_on_the_code(stale):
    reason = "a\n::error::forged %0A"
    stale.commit()
    actions = {"GITHUB_ACTIONS": "true"}
    shown = stale.run("gate", "--format=github", "--skip-memory-review", reason, env=actions).stdout
    commands = [line for line in shown.splitlines() if line.lstrip().startswith("::")]
    assert [command.split("::")[1] for command in commands] == [
        "warning title=Memory review skipped",
        f"warning file={PAGE},line=3,title=Stale page",
        f"warning file={FILE},line=9,title=A page cites this",
    ]
    assert commands[0].endswith("::a%0A::error::forged %250A")


def test_many_stale_pages_fit_what_github_shows(repo):
    repo.write(FILE, POOL)
    for number in range(300):
        repo.page(f"gotcha/page-{number}", "`Pool.acquire`")
    start(repo, "")
    double_timeout(repo)
    shown = repo.run("gate", "--format=github", status=1).stdout
    assert (shown.count("::error "), shown.count("::warning ")) == (10, 10)
    assert "300 stale pages without a verdict" in shown and " and 280 more" in shown
    assert len(repo.run("gate", "--format=markdown", status=1).stdout) < 65_536


def test_markdown_keeps_users_text_as_text(stale):
    stale.edit(FILE, "* 2:", "* 2:  # ``` <b>")
    reason = "<img src=x> [a](b) **c**"
    shown = stale.run("gate", "--format=markdown", "--skip-memory-review", reason).stdout
    html = MarkdownIt().render(shown)
    assert "&lt;img src=x&gt; [a](b) **c**" in html
    assert "# ``` &lt;b&gt;\n</code></pre>" in html


def test_the_gate_names_a_receipt_that_a_commit_left_behind(stale):
    receipt = confirmed(stale, "still_valid").receipt
    stale.git("commit", "-qam", "Docs")
    for arguments, status in [(["gate"], 0), (["gate", "HEAD"], 1)]:
        (warning,) = stale.json(*arguments, status=status)["warnings"]
        assert warning["code"] == "review.receipt_uncommitted" and receipt in warning["message"]
    stale.commit()
    assert stale.json("gate")["warnings"] == []
    assert stale.json("gate", "HEAD~1", status=1)["warnings"] == []


def test_an_empty_diff_says_that_nothing_was_compared(stale):
    assert "nothing to compare" not in stale.run("review").stdout
    stale.git("switch", "-q", "main")
    stale.commit()
    for arguments in (["review"], ["gate"], ["gate", "--format=markdown"]):
        assert "nothing to compare. `ivar-memory review --all`" in stale.run(*arguments).stdout
