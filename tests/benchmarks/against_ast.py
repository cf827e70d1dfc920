"""Do fingerprints agree with Python's `ast` on which functions changed between two trees?

    python -m tests.benchmarks.against_ast OLD NEW

Also times `outline` against a bare parse of NEW. Exits 1 on a miss or over 1% false alarms.
"""

import argparse
import ast
import statistics
import sys
import time
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import tree_sitter
import tree_sitter_python

from ivar_memory.anchors.kinds import outline, symbol_forms

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def functions(source):
    """Each function and method by qualified name, dumped without docstrings."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)) and ast.get_docstring(node) is not None:
            del node.body[0]
        elif isinstance(node, ast.Constant):
            node.kind = None  # The `u` of u"a".
    found = defaultdict(list)

    def visit(parent, scope):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, FUNCTIONS):
                found[scope + node.name].append(ast.dump(node))
            elif isinstance(node, ast.ClassDef):
                visit(node, f"{scope}{node.name}.")
            elif not isinstance(node, ast.expr):
                visit(node, scope)

    visit(tree, "")
    return found


def compare(old, new):
    tally = Counter()
    for path in sorted(new.rglob("*.py")):
        name = path.relative_to(new).as_posix()
        if not (old / name).is_file():
            continue
        sources = (old / name).read_bytes(), path.read_bytes()
        if sources[0] == sources[1]:
            continue
        try:
            before, after = map(functions, sources)
        except SyntaxError:
            continue
        shared = before.keys() & after.keys()
        was, now = (symbol_forms(name, source, shared) for source in sources)
        tally["files that differ"] += 1
        for function in sorted(shared):
            changed = before[function] != after[function]
            tally["changed" if changed else "unchanged"] += 1
            if function not in was or function not in now:
                fault = "not found"
            elif changed != (was[function] != now[function]):
                fault = "missed" if changed else "false alarms"
            else:
                continue
            tally[fault] += 1
            print(f"{fault}: {name}::{function}")
    return tally


def outline_cost(tree):
    """CPU time of `outline` over that of a bare parse, taken in turns, file by file."""
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
    bare = full = 0
    for path in tree.rglob("*.py"):
        source = path.read_bytes()
        start = time.process_time()
        parser.parse(source)
        middle = time.process_time()
        outline(path.name, source)
        bare, full = bare + middle - start, full + time.process_time() - middle
    return full / bare


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("old", type=Path)
    arguments.add_argument("new", type=Path)
    options = arguments.parse_args()
    tally = compare(options.old, options.new)
    for key in ("files that differ", "changed", "unchanged", "missed", "false alarms", "not found"):
        print(f"{key}: {tally[key]}")
    cost = statistics.median(outline_cost(options.new) for _ in range(3))
    print(f"outline: {cost:.2f} x a bare parse")
    wrong = (
        tally["missed"] or tally["not found"] or tally["false alarms"] > tally["unchanged"] / 100
    )
    return 1 if wrong or not tally["changed"] else 0


if __name__ == "__main__":
    sys.exit(main())
