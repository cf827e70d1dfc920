"""Marking one page as the successor of another."""

from datetime import datetime

from ivar_memory.authoring.patch import Patch, edit_page
from ivar_memory.base.errors import BadInput
from ivar_memory.pages.model import Page
from ivar_memory.pages.names import PageNames
from ivar_memory.pages.place import Place
from ivar_memory.pages.places import all_places
from ivar_memory.pages.read import read_page
from ivar_memory.repo.hall import Hall
from ivar_memory.upkeep.tidy.rename import Relinked


def supersede(hall: Hall, old_name: str, new_name: str, now: datetime) -> Relinked:
    """The old page stays, so links to it do too, and it points its readers to the new one."""
    names = PageNames(all_places(hall))
    old, new = names.find(old_name), names.find(new_name)

    def superseded_by(page: Page) -> list[Place | None]:
        return [names.lookup(each.target) for each in page.relations if each.type == "supersedes"]

    def add_relation(page: Page) -> Patch:
        if "relations" in map(str.lower, page.fields):
            message = f"{new.path} has `relations` that cannot be read, and they would be lost"
            hint = "Write each as `- {type: supersedes, target: decision/old-pool}`."
            raise BadInput("page.invalid", message, hint)
        if old in superseded_by(page):
            return Patch()
        relations = [(each.type, each.target) for each in page.relations]
        return Patch(relations=[*relations, ("supersedes", names.short(old.path))])

    if old == new or new in superseded_by(read_page(hall, old)):
        message = f"{new.path} cannot supersede itself, or the page that supersedes it"
        raise BadInput("usage.invalid", message, "Name the old page first, then the new one.")
    patched = edit_page(hall, new.path, add_relation, now)
    return Relinked(new.path, [new.path] if patched.changed else [])
