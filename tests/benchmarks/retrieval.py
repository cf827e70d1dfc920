"""How often a query's first hits are right.

    python -m tests.benchmarks.retrieval FOLDER [--misses] [--semantic [MODEL]]

FOLDER holds `pages/`, markdown at any depth, and `queries.jsonl`, as `ivar-memory eval` reads it.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from ivar_memory.cli.evaluation import report
from ivar_memory.cli.output import print_lines
from ivar_memory.index.database import open_index
from ivar_memory.search.evaluation import evaluate, read_questions
from ivar_memory.search.semantic.build import DEFAULT_MODEL, embed_pages, source_of
from tests.repos import NOW, Repo


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="list queries not answered first")
    parser.add_argument(
        "--semantic", nargs="?", const=DEFAULT_MODEL, metavar="MODEL", help="blend in meaning"
    )
    arguments = parser.parse_args()
    questions = read_questions(str(arguments.folder / "queries.jsonl"))

    with tempfile.TemporaryDirectory() as scratch:
        repo = Repo.create(Path(scratch) / "repo")
        shutil.copytree(arguments.folder / "pages", repo.root / "pages")
        repo.configure(
            sources=[{"path": "pages", "kind": "gotcha"}], semantic=bool(arguments.semantic)
        )
        if arguments.semantic:
            embed_pages(repo.hall, source_of(arguments.semantic, "."))
        with open_index(repo.hall) as index:
            result = evaluate(index, questions, NOW)
    print_lines(report(result if arguments.misses else result._replace(misses=[])))


if __name__ == "__main__":
    main()
