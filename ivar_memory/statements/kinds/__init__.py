"""The kinds of statement. To add one, write a module that sets `KIND` and list it below."""

from ivar_memory.statements.kinds import (
    command,
    enumeration,
    heading,
    home,
    line,
    manager,
    name,
    path,
    quote,
    route,
    signature,
    subcommand,
    symbol,
    tree,
    value,
    version,
)
from ivar_memory.statements.model import Kind

# Where two kinds find fault with the same words, the first one here is reported.
KINDS: dict[str, Kind] = {
    "tree": tree.KIND,
    "path": path.KIND,
    "heading": heading.KIND,
    "line": line.KIND,
    "command": command.KIND,
    "manager": manager.KIND,
    "subcommand": subcommand.KIND,
    "symbol": symbol.KIND,
    "home": home.KIND,
    "route": route.KIND,
    "signature": signature.KIND,
    "name": name.KIND,
    "value": value.KIND,
    "version": version.KIND,
    "quote": quote.KIND,
    "list": enumeration.KIND,
}
