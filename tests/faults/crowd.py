"""Hooks, two MCP servers, a rebase and the CLI, all at once in three worktrees."""

import itertools
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from tests.faults.scenes import hook, tool
from tests.faults.trial import complaints
from tests.faults.world import Command, Launcher
from tests.repos import Repo


def crowd(stage, rounds):
    """What went wrong. Each role goes round as often, and the rebase goes on until all are done."""
    world = stage.world
    world.restore(stage.furnished)
    main, second, rebasing = world.repo, _worktree(world, "second"), _worktree(world, "rebasing")
    problems, answers, done = [], [], threading.Event()

    def play(launcher, role):
        for number in range(rounds):
            for repo, command in role(number):
                ran = launcher.run(repo.root, command)
                problems.extend(complaints(ran))
                if ran.status or "error" in (ran.answer or {}):
                    problems.append(f"{command}: {ran.stdout[-400:]}")
                answers.append(ran.answer or {})

    def hooks(number):
        for repo in (main, second, rebasing):
            session, prompt = repo.root.name, f"walrus {repo.root.name} {number}"
            yield repo, hook(repo.root, session, "SessionStart", "brief", source="resume")
            yield repo, hook(repo.root, session, "UserPromptSubmit", "recall", prompt=prompt)
            yield repo, hook(repo.root, session, "UserPromptSubmit", prompt=prompt)

    def server(repo, name):
        def role(number):
            page = {"kind": "product", "title": f"{name} {number}", "body": "Text."}
            yield repo, tool("memory_write_page", **page, session=name)
            yield repo, tool("memory_handoff_begin", summary="On", hall=True, session=name)
            yield repo, tool("memory_handoff_accept", session=f"{name}-{number}")

        return role

    def terminal(number):
        yield main, Command(f"new product 'Terminal {number}' --body Text.")
        yield second, Command(f"handoff accept --session terminal-{number}")
        yield rebasing, Command("query walrus")
        yield rebasing, Command("status")

    def rebase():
        for base in itertools.cycle(("feature", "main")):
            rebasing.git("rebase", "--force-rebase", "--onto", base, "HEAD~3")
            if done.is_set():
                return

    for number in range(3):
        rebasing.page(f"concept/moving-{number}", f"# Moving {number}\n\n`Pool.acquire`, walrus.\n")
        rebasing.commit()
    roles = (hooks, server(main, "one"), server(second, "two"), terminal)
    with ExitStack() as stack, ThreadPoolExecutor(len(roles) + 1) as pool:
        made = pool.map(Launcher, [world.environment] * (len(roles) - 1))
        launchers = [world.launcher, *(stack.enter_context(closing(each)) for each in made)]
        rebases = pool.submit(rebase)
        try:
            list(pool.map(play, launchers, roles))
        finally:
            done.set()
        rebases.result()
    return [*problems, *_audit(world, second, answers, rounds)]


def _worktree(world, name):
    world.repo.git("worktree", "add", "-q", "-b", name, world.folder / name, "main")
    return Repo(world.folder / name)


def _audit(world, second, answers, rounds):
    for repo, writers in ((world.repo, 2), (second, 1)):
        numbers = sorted(int(page.name[:3]) for page in repo.root.glob("docs/memory/product/*.md"))
        if numbers != list(range(1, writers * rounds + 1)):
            yield f"the pages of {repo.root.name} are numbered {numbers}"
    begun = Counter(answer["id"] for answer in answers if "summary" in answer)
    taken = Counter(answer["handoff"]["id"] for answer in answers if answer.get("handoff"))
    left = Counter(each["id"] for each in world.do("handoff list --all")["handoffs"])
    if len(begun) != 2 * rounds or any((taken + left)[id] != 1 for id in begun):
        yield f"of the handoffs {begun}, {taken} were taken and {left} are left"
    events = world.do("timeline --event session.prompted --limit 100000")["events"]
    prompts = Counter(each["text"] for each in events if each["text"].startswith("walrus"))
    if list(prompts.values()) != [1] * 3 * rounds:
        yield f"the prompts are {prompts}"
    findings = world.do("doctor")["findings"]
    yield from (str(each) for each in findings if each["code"] != "memory.page_uncommitted")
