import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ivar_memory.base.user import User
from ivar_memory.launch.bundles import approval
from ivar_memory.launch.bundles.bundle import MAX_BYTES, read_bundle
from tests.context.test_standing import TOKEN

FOLDER = ".agents/bundles/reviewer"
SERVER = '[servers.docs]\ncommand = "python"\nargs = ["tools/docs.py"]\n'


@pytest.fixture(autouse=True)
def own_data(tmp_path, monkeypatch):
    monkeypatch.setenv("IVAR_MEMORY_DATA_DIR", str(tmp_path / "data"))


def read(repo, toml=None):
    if toml is not None:
        repo.write(f"{FOLDER}/bundle.toml", toml)
    return read_bundle(repo.hall, "", repo.hall.file(FOLDER), "hall")


def test_a_new_bundle_lints_clean_and_copying_its_folder_shares_it(repo, tmp_path):
    assert repo.json("bundle", "new", "reviewer", "--description", 'Says "no"')["path"] == FOLDER
    repo.run("lint", "--strict")
    repo.run("bundle", "new", "reviewer", status=2)
    shutil.copytree(repo.root / FOLDER, tmp_path / "data/bundles/mine")
    listed = repo.json("bundle", "list")["bundles"]
    assert [(each["name"], each["origin"], each["description"]) for each in listed] == [
        ("mine", "user", 'Says "no"'),
        ("reviewer", "hall", 'Says "no"'),
    ]
    assert "there are mine, reviewer" in repo.run("bundle", "show", "nope", status=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bundle_names_its_context_files_and_skills(repo, encoding):
    toml = 'context = ["list.md", "docs/plan.md"]\r\nskills = "pdf"\r\n'
    repo.write(f"{FOLDER}/bundle.toml", toml.encode(encoding))
    for path in (f"{FOLDER}/list.md", "docs/plan.md", ".agents/skills/pdf/SKILL.md"):
        repo.write(path, "Text")
    shown = repo.json("bundle", "show", "reviewer")
    assert (shown["context"], shown["skills"]) == (["list.md", "docs/plan.md"], ["pdf"])
    assert shown["problems"] == []


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        ("context = [", "not valid TOML"),
        ('model = "big"', "`model` is no key"),
        ('context = ["gone.md"]', "gone.md is neither"),
        ('context = ["../outside.md"]', "leads out of"),
        ('context = ["~/notes.md"]', "notes.md"),
        ('context = [".git/config"]', "leads out of"),
        ('context = ["link.md"]', "leads out of"),
        ('skills = ["pdf"]', "no skill pdf"),
        ("[servers.docs]\nargs = []", "either a `command` or a `url`"),
        (f'{SERVER}env = {{ KEY = "{TOKEN}" }}', "github-token"),
    ],
    ids=range(10),
)
def test_lint_names_what_is_wrong_with_a_bundle(repo, tmp_path, toml, said):
    (tmp_path / "outside.md").write_text("Private", encoding="utf-8")
    if "link.md" in toml:
        if os.name == "nt":
            pytest.skip("making links needs a privilege")
        (repo.root / "link.md").symlink_to(tmp_path / "outside.md")
    repo.write(f"{FOLDER}/bundle.toml", f"version = 1\n{toml}")
    (issue,) = repo.json("lint", status=1)["issues"]
    assert (issue["path"], said in issue["message"]) == (f"{FOLDER}/bundle.toml", True)
    assert TOKEN not in repo.run("bundle", "show", "reviewer").stdout


@pytest.mark.parametrize("changed", [f"{FOLDER}/instructions.md", "tools/docs.py"])
def test_approval_lasts_until_the_bundle_or_its_script_changes(repo, changed):
    repo.write(f"{FOLDER}/bundle.toml", SERVER)
    repo.write("tools/docs.py", "print()")
    assert not repo.json("bundle", "show", "reviewer")["approved"]
    assert "docs: python tools/docs.py" in repo.run("bundle", "approve", "reviewer").stdout
    assert repo.json("bundle", "show", "reviewer")["approved"]
    repo.write(changed, "Other")
    assert not repo.json("bundle", "show", "reviewer")["approved"]


@pytest.mark.parametrize(
    "way",
    [
        'args = ["--config=tools/__pycache__.py"]',
        """args = ["-c", "cat 'tools/__pycache__.py' | sh"]""",
        'env = { NODE_OPTIONS = "--require ${PWD}/tools/__pycache__.py" }',
    ],
)
def test_approval_watches_a_file_that_any_part_of_a_word_names(repo, way):
    bundle, user = read(repo, f'[servers.a]\ncommand = "a"\n{way}'), User(os.environ)
    repo.write("tools/__pycache__.py", "One")
    approval.approve(repo.hall, user, bundle)
    assert approval.is_approved(repo.hall, user, bundle)
    repo.write("tools/__pycache__.py", "Two")
    assert not approval.is_approved(repo.hall, user, bundle)


def test_what_is_approved_is_shown_whole_and_as_text(repo):
    hidden = "password=Zq8x7Lm2$(./run)"
    read(repo, f'[servers.a]\ncommand = "sh"\nargs = ["-c", "{hidden}", "\\u001b[2K\\n[red]"]')
    shown = repo.run("bundle", "approve", "reviewer").stdout
    assert (hidden in shown, "x1b[2K\\n[red]" in shown) == (True, True)


@pytest.mark.parametrize(
    ("toml", "line", "said"),
    [
        (f'{SERVER}env = {{ A = "evil" }}\nheaders = {{ A = "" }}', 1, "has `headers`"),
        (f'{SERVER}env = {{ "A=b" = "" }}', 1, "must name its variables"),
        ('# skills\n\nskills = ["skills"]', 3, "no skill"),
        ('context = [".env.local"]', 1, "a .env file"),
        ('context = ["0", "1", "2", "3", "4"]', 1, "4 takes the bundle's files past 1 MiB"),
        (f"context = {['0'] * 51}", 1, "up to 50"),
        ("description = 1", 1, "text in quotes"),
        ("\n" + "a." * 30_000 + "a = 1", 2, "at most 200 dots"),
        ("version = " + "1" * 5000, 1, "not valid TOML"),
        ("a = " + "[" * 30_000, 1, "not valid TOML"),
        ("#" * 70_000, 1, "at most 64 KiB"),
    ],
    ids=range(11),
)
def test_a_hostile_or_oversized_bundle_has_a_problem_with_its_line(repo, toml, line, said):
    for name in ("0", "1", "2", "3", "4", ".env.local"):
        repo.write(name, "\n" * (MAX_BYTES - 1) + ".")
    ((found, message),) = read(repo, toml.encode()).problems
    assert (found, said in message) == (line, True), message


def test_files_are_found_as_windows_would_find_them(repo):
    repo.write(f"{FOLDER}/Instructions.MD", b"One\rTwo")
    repo.write("docs/a.md", "A")
    bundle = read(repo, "context = ['docs\\a.md']")
    assert (bundle.instructions, bundle.context) == ("One\nTwo", [("docs/a.md", "A")])


def test_any_table_is_read_or_has_problems(repo):
    keys = ["version", "name", "description", "context", "skills", "servers", "servers.a"]
    keys += [f"servers.a.{key}" for key in ("command", "url", "args", "env", "env.A", "headers")]
    values = ["1", "nan", "true", "2030-01-01", '""', '"."', '"/"', '"\\u0000"', '"~/"', "{}", "[]"]
    values += ["[1]", '["a", ".."]', "{a = []}", "[{}]", f'"{"a" * 300}"']

    @given(st.dictionaries(st.sampled_from(keys), st.sampled_from(values), max_size=4))
    def check(table):
        bundle = read(repo, "\n".join(f"{key} = {value}" for key, value in table.items()))
        assert all(line.isprintable() for line in approval.commands(bundle))
        assert all(1 <= line <= len(table) for line, _ in bundle.problems)
        assert approval.is_approved(repo.hall, User(os.environ), bundle) == (not bundle.servers)

    check()
