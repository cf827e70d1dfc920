"""How many fingerprints survive a formatter at other settings?

    python -m tests.benchmarks.formatters {ruff,prettier,gofmt,rustfmt} FOLDER... [--show N]

Formats a copy of the folders' code; the formatter must be on PATH. Exits 1 below 99.5%.
"""

import argparse
import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from ivar_memory.anchors.kinds import file_form, outline, symbol_forms
from ivar_memory.anchors.languages import language_of
from ivar_memory.anchors.parsing.syntax import parse

RUFF = "ruff format --isolated --no-cache --config format.quote-style='single'"
PRETTIER = "prettier --write --no-config --log-level error"
# Prettier looks for a plugin from its working directory, which here is a temporary one.
PRETTIER_PHP = (
    f"{PRETTIER} --plugin {os.environ.get('PRETTIER_PHP_PLUGIN', '@prettier/plugin-php')}"
)
RUSTFMT = "rustfmt --edition 2021 --config "
# Each formatter's languages, and the commands that it is tried with.
FORMATTERS = {
    "ruff": (
        {"python"},
        [
            f"{RUFF} --line-length 50 --config format.indent-style='tab'",
            f"{RUFF} --line-length 200 --config format.skip-magic-trailing-comma=true"
            " --config format.line-ending='cr-lf'",
        ],
    ),
    "prettier": (
        {"javascript", "typescript", "tsx"},
        [
            f"{PRETTIER} --print-width 50 --no-semi --single-quote --jsx-single-quote --use-tabs"
            " --trailing-comma none --arrow-parens avoid --quote-props consistent",
            f"{PRETTIER} --print-width 160 --trailing-comma all --end-of-line crlf"
            " --object-wrap collapse --no-bracket-spacing",
        ],
    ),
    "clang-format": (
        {"c", "cpp"},
        [
            'clang-format -i --style={"BasedOnStyle":GNU,"ColumnLimit":60}',
            'clang-format -i --style={"BasedOnStyle":WebKit,"ColumnLimit":160,"InsertBraces":true}',
        ],
    ),
    "prettier-php": (
        {"php"},
        [
            f"{PRETTIER_PHP} --print-width 50 --use-tabs --brace-style 1tbs",
            f"{PRETTIER_PHP} --print-width 160 --single-quote --no-trailing-comma-php",
        ],
    ),
    "rubocop": (
        {"ruby"},
        [
            "rubocop --force-default-config --cache false --autocorrect --only Layout"
            ",Style/StringLiterals,Style/HashSyntax,Style/BlockDelimiters,Style/NumericLiterals"
            ",Style/TrailingCommaInArrayLiteral,Style/TrailingCommaInHashLiteral"
            ",Style/MethodDefParentheses,Style/DefWithParentheses"
        ],
    ),
    "shfmt": ({"bash"}, ["shfmt -w -ln bash -i 0 -bn -ci -sr -fn", "shfmt -w -ln bash -i 8"]),
    "google-java-format": ({"java"}, ["google-java-format -i --aosp"]),
    "ktfmt": ({"kotlin"}, ["ktfmt --google-style", "ktfmt --meta-style"]),
    "clang-format-csharp": (
        {"csharp"},
        [
            'clang-format -i --style={"BasedOnStyle":Google,"ColumnLimit":60}',
            'clang-format -i --style={"BasedOnStyle":Microsoft,"ColumnLimit":160,"UseTab":Always}',
        ],
    ),
    "disturb-swift": ({"swift"}, ["disturb-swift"]),
    "gofmt": ({"go"}, ["gofmt -s -w"]),
    "rustfmt": (
        {"rust"},
        [
            f"{RUSTFMT}max_width=60,hard_tabs=true,match_block_trailing_comma=true"
            ",match_arm_leading_pipes=Always,style_edition=2024",
            f"{RUSTFMT}max_width=160,use_small_heuristics=Max,use_field_init_shorthand=true"
            ",newline_style=Windows",
        ],
    ),
}


def disturbed(name, source):
    """Go laid out another way, since gofmt has no settings: an argument or element a line."""
    parsed = parse(name, source)
    edits, pending = [], [parsed.root]
    while pending:
        node = pending.pop()
        pending += node.children
        items = [child for child in node.children if child.type != "comment"]
        if node.type in ("argument_list", "literal_value") and len(items) > 2:
            edits += [(item.end_byte, b"\n") for item in items if item.type in ("(", "{", ",")]
            if items[-2].type != ",":
                edits.append((items[-2].end_byte, b",\n"))
        elif node.type == "if_statement":
            condition = node.child_by_field_name("condition")
            edits += [(condition.start_byte, b"(("), (condition.end_byte, b"))")]
    result = bytearray(parsed.source)
    for at, insertion in sorted(edits, reverse=True):
        result[at:at] = insertion
    return re.sub(rb"(?m)^\t+(?=return\b)", b"\n", result) if b"`" not in result else result


def disturbed_swift(name, source):
    """Swift laid out another way, with no formatter: indentation doubled, an argument a line."""
    parsed = parse(name, source)
    edits, pending = [], [parsed.root]
    while pending:
        node = pending.pop()
        if not node.type.endswith("string_literal"):
            pending += node.children
        if node.type in ("value_arguments", "array_literal", "function_declaration"):
            marks = [child for child in node.children if child.type in ("(", "[", ",")]
            edits += [(mark.end_byte, b" // Why.\n") for mark in marks]
        elif node.type == "property_declaration":
            edits += [(child.end_byte, b"\n") for child in node.children if child.type == "="]
    result = bytearray(parsed.source)
    for at, insertion in sorted(edits, reverse=True):
        result[at:at] = insertion
    # Doubling would change what a string of several lines holds; a shift does not.
    return re.sub(rb"(?m)^( *)(?=.)", rb"\1    " if b'"""' in result else rb"\1\1", bytes(result))


def reformatted(command, sources):
    if command == "disturb-swift":
        return {name: disturbed_swift(name, source) for name, source in sources.items()}
    with tempfile.TemporaryDirectory() as folder:
        for name, source in sources.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(disturbed(name, source) if name.endswith(".go") else source)
        program, *options = command.split()
        names = list(sources)
        # rustfmt gives up on a whole batch when one file's module is missing.
        step = 1 if program == "rustfmt" else 200
        for start in range(0, len(names), step):
            batch = [shutil.which(program), *options, *names[start : start + step]]
            subprocess.run(batch, cwd=folder, capture_output=True, check=False)
        return {name: Path(folder, name).read_bytes() for name in sources}


def measure(command, sources, show):
    """Counts only the files whose bytes the formatter changed."""
    tally = Counter()
    for name, after in reformatted(command, sources).items():
        before = sources[name]
        if before == after:
            continue
        found = outline(name, before)
        names = [symbol.name for symbol in found.symbols]
        was, now = symbol_forms(name, before, names), symbol_forms(name, after, names)
        tally.update(files=1, symbols=len(names), unsound=not found.sound)
        tally["files kept"] += file_form(name, before) == file_form(name, after)
        lost = [symbol for symbol in names if was[symbol] != now.get(symbol)]
        tally["kept"] += len(names) - len(lost)
        if lost and tally["shown"] < show:
            tally["shown"] += 1
            print(f"{name}::{lost[-1]} (of {len(lost)})")
            diff = difflib.unified_diff(was[lost[-1]], now.get(lost[-1], []), n=0, lineterm="")
            for line in list(diff)[3:9]:
                print("   ", line[:200])
    return tally


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("formatter", choices=FORMATTERS)
    arguments.add_argument("folders", type=Path, nargs="+")
    arguments.add_argument("--show", type=int, default=0, help="print this many losses")
    options = arguments.parse_args()
    languages, commands = FORMATTERS[options.formatter]
    program = commands[0].split()[0]
    if program != "disturb-swift" and not shutil.which(program):
        arguments.error(f"{program} is not on PATH")
    sources = {
        f"{index}/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for index, folder in enumerate(options.folders)
        for path in sorted(folder.rglob("*"))
        if language_of(path.name) in languages and path.is_file()
    }
    sources = {name: source for name, source in sources.items() if parse(name, source)}
    shares = []
    for command in commands:
        tally = measure(command, sources, options.show)
        shares.append(tally["kept"] / max(tally["symbols"], 1))
        print(
            f"{command}\n  symbols kept: {tally['kept']} of {tally['symbols']} ({shares[-1]:.2%})"
            f"\n  files kept: {tally['files kept']} of {tally['files']} reformatted"
            f" ({tally['unsound']} of them do not parse cleanly)"
        )
    return 0 if min(shares) >= 0.995 else 1


if __name__ == "__main__":
    sys.exit(main())
