"""The subcommands and flags of the project's own programs."""

import pytest

from tests.features import passes, start
from tests.statements.commands import commit_page, disproved, findings

MANIFESTS = {
    "py": ("pyproject.toml", '[project.scripts]\nshop = "main:run"'),
    "go": ("go.mod", "module example.com/shop/v2"),
    "rs": ("Cargo.toml", '[[bin]]\nname = "shop"'),
    "ts": ("package.json", '{"name": "@x/shop", "bin": "main.js"}'),
}
PROGRAMS = {
    "argparse.py": 'p = sub.add_parser("purge-all")\np.add_argument("-o", "--older-than")',
    "click.py": '@cli.command()\n@click.option(\n  "--older-than")\ndef purge_all_cmd(**_): ...',
    "typer.py": "import typer\n@app.command()\ndef purge_all(\n  older_than: int = 3): ...",
    "cobra.go": """package main
        var c = &cobra.Command{Use: "purge-all [bucket]"}
        func init() { c.Flags().IntVarP(&n, "older-than", "o", 3, "days") }""",
    "flag.go": """package main
        var set = flag.NewFlagSet("purge-all", 0)
        var n = set.Int("older-than", 3, "days")""",
    "derive.rs": """#[derive(Subcommand)]
        enum Verb {
            /// Purge.
            PurgeAll {
                #[arg(short, long)]
                older_than: u8,
            },
        }""",
    "builder.rs": """use clap::*;
        fn f() { Command::new("purge-all").arg(Arg::new("n").long("older-than")); }""",
    "commander.ts": "program.command('purge-all <b>').option('-o, --older-than <n>', 'days')",
    "yargs.ts": "yargs.command('purge-all', 'Purge').option('older-than', {})",
}


def write_program(repo, library="argparse.py"):
    suffix = library.partition(".")[2]
    repo.write(*MANIFESTS[suffix])
    return repo.write(f"main.{suffix}", PROGRAMS[library])


@pytest.mark.parametrize("library", PROGRAMS)
def test_a_subcommand_and_a_flag_that_went_are_disproved(repo, library):
    path = write_program(repo, library)
    commit_page(repo, "Run `shop purge-all logs --older-than=3 --never-there`.")
    assert findings(repo) == []
    for old, new in (("purge", "empty"), ("Purge", "Empty"), ("older", "newer")):
        repo.write(path, repo.read(path).replace(old, new))
    found = [(each.level, each.text, each.nearest) for each in findings(repo)]
    assert found == [
        ("disproved", "purge-all", "empty-all"),
        ("disproved", "--older-than", "--newer-than"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Run `python main.py purge-all --older-than 3`.",
        "Run `uv run python -m main purge-all [--older-than <days>]`.",
        "Pass `--older-than 3`.",
        "| Option | Use |\n|---|---|\n| -o, --older-than | Days |",
    ],
)
def test_the_gate_blocks_a_removed_flag_wherever_the_page_has_it(repo, text):
    path = write_program(repo)
    start(repo, text)
    repo.edit(path, '"--older-than"', '"--age"')
    assert not passes(repo)


@pytest.mark.parametrize(
    "text",
    [
        "Run `restic forget --older-than 3`, where `--older-than` counts days.",
        "Run `docker prune --older-than 3`.\n\nHere `--older-than` counts days.",
        "Give git `--older-than`.",
        "Run `shop exec -- other --older-than 3`.",
        "Run `shop name purge-all`.",
    ],
)
def test_what_belongs_to_another_tool_is_never_a_finding(repo, text):
    path = write_program(repo)
    commit_page(repo, text)
    repo.write(path, "pass")
    assert findings(repo) == []


@pytest.mark.parametrize(
    "code", ['AGE = "--older-than"\np.add_argument(AGE)', "class Options:\n    older_than: int"]
)
def test_a_flag_that_lives_on_in_another_spelling_is_not_gone(repo, code):
    path = write_program(repo)
    commit_page(repo, "Run `shop --older-than 3`.")
    repo.write(path, code)
    assert findings(repo) == []


def test_a_declaration_in_a_comment_or_a_test_never_counted(repo):
    path = write_program(repo)
    repo.write(path, '# p.add_argument("--older-than")')
    repo.write("tests/test_a.py", 'sub.add_parser("purge-all")')
    commit_page(repo, "Run `shop purge-all --older-than 3`.")
    repo.write(path, "pass")
    repo.write("tests/test_a.py", "pass")
    assert disproved(repo) == []


def test_a_flag_is_fixed_only_when_the_rest_of_its_declaration_stayed(repo):
    path = write_program(repo, "commander.ts")
    repo.write(path, "p.option('--older-than <n>', 'Days to keep')\n")
    commit_page(repo, "Run `shop --older-than 3`.")
    repo.edit(path, "older-than", "age")
    assert [each.fix for each in findings(repo)] == ["--age"]
    repo.edit(path, "Days to keep", "Whose to purge")
    assert [each.fix for each in findings(repo)] == [None]


def test_a_program_that_now_passes_its_arguments_on_is_only_suspect(repo):
    path = write_program(repo)
    repo.edit(path, "purge-all", "purge")
    commit_page(repo, "Run `shop purge`.")
    repo.write(path, "engine.run(sys.argv[1:])")
    assert [each.level for each in findings(repo)] == ["suspect"]


def test_a_flag_does_not_live_on_as_the_variable_of_its_successor(repo):
    path = write_program(repo)
    commit_page(repo, "Run `shop --older-than 3`.")
    repo.edit(path, '"--older-than"', '"--age", dest="older_than"')
    assert disproved(repo) == ["--older-than"]


def test_the_gate_sees_a_subcommand_that_only_a_variant_spelled(repo):
    path = write_program(repo, "derive.rs")
    start(repo, "Run `shop purge-all`.")
    repo.edit(path, "PurgeAll", "Clear")
    assert not passes(repo)


def test_a_subcommand_that_came_back_without_a_library_is_not_disproved(repo):
    path = write_program(repo)
    commit_page(repo, "Run `shop purge-all`.")
    repo.write(path, "pass")
    repo.commit()
    assert disproved(repo) == ["purge-all"]
    repo.write(path, "if sys.argv[1] == 'purge-all': purge()")
    assert disproved(repo) == []
