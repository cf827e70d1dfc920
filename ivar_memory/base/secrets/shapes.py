"""What secrets look like: tokens by their prefixes, and values by the place they stand in.

Hooks import this module and have milliseconds for it. A pattern is compiled only once a plain
search says that it may match, and each one starts at a literal, so time stays linear.
"""

from __future__ import annotations

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_GAP = r"(?:\\[nr]|[^A-Za-z-]){0,80}+"
_KEY_EDGE = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = (
    rf"{_KEY_EDGE}(?:{_GAP}[A-Z][\w-]{{2,12}}: [^\n\\]{{0,99}}+){{0,4}}{_GAP}"
    r"(?=MII|[\w+/]{16}|[\w+/=]{4,}+\s*+-----END)[\w+/]++"
    rf"(?:(?>(?:[^-]|-(?!----))*)-----END {_KEY_EDGE}|(?:{_GAP}[\w+/]{{16,}}+)*+(?:\s*[\w+/=]+\Z)?)"
)
_JWT = r"(?>(?:(?!eyJ)[\w-]){8,})\.(?:ey[\w-]{6,}+|[\w-]{2,}+(?=\.[\w-]{16}))(?:\.[\w-]++)*"
# A label, the prefixes that such a token starts with, and the pattern of the rest.
_TOKENS = (
    ("private-key", ("-----BEGIN ",), _PRIVATE_KEY),
    ("age-key", ("AGE-SECRET-KEY-1",), r"[A-Z0-9]{50,}"),
    ("aws-key", ("AKIA", "ASIA", "ABIA", "ACCA"), r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("google-key", ("AIza", "GOCSPX-", "ya29."), r"[\w-]{24,}[\w.-]*(?<!\.)"),
    ("azure-key", ("AccountKey=", "SharedAccessKey="), r"[\w+/]{40,}=*"),
    ("digitalocean-token", ("dop_v1_", "doo_v1_", "dor_v1_"), r"[a-f0-9]{40,}"),
    ("github-token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"[A-Za-z0-9]{20,}\w*"),
    ("github-token", ("github_pat_",), r"[A-Za-z0-9]{20,}\w*"),
    ("gitlab-token", ("glpat-", "gldt-", "glrt-", "glptt-"), r"[\w-]{20,}(?:\.\w+)*"),
    ("atlassian-token", ("ATATT3", "ATBB"), r"[\w=-]{24,}"),
    ("npm-token", ("npm_",), r"[A-Za-z0-9]{36,}"),
    ("pypi-token", ("pypi-AgE",), r"[\w-]{40,}"),
    ("docker-token", ("dckr_pat_",), r"[\w-]{20,}"),
    ("vault-token", ("hvs.", "hvb."), r"[A-Za-z0-9]{12}[\w-]{12,}"),
    ("slack-token", ("xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-"), r"[\w-]{10,}"),
    ("slack-token", ("xapp-",), r"\d-[\w-]{10,}"),
    ("slack-webhook", ("hooks.slack.com/services/",), r"\w+/\w+/\w{20,}"),
    ("discord-webhook", ("discord.com/api/webhooks/",), r"\d+/[\w-]{40,}"),
    ("telegram-token", (":AA",), r"(?<=\d{6}:AA)[\w-]{32,}"),
    ("sendgrid-key", ("SG.",), r"[\w-]{16,40}\.[\w-]{32,}"),
    ("stripe-key", ("sk_live_", "sk_test_", "rk_live_", "rk_test_"), r"[A-Za-z0-9]{16,}"),
    ("stripe-key", ("whsec_",), r"[A-Za-z0-9]{24,}"),
    ("square-token", ("sq0atp-", "sq0csp-"), r"[\w-]{22,}"),
    ("shopify-token", ("shpat_", "shpss_", "shpca_", "shppa_"), r"[a-fA-F0-9]{32,}"),
    ("anthropic-key", ("sk-ant-",), r"[\w-]{20,}"),
    ("api-key", ("sk-",), r"(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20}|[A-Za-z0-9]{20})[\w-]*"),
    ("api-key", ("gsk_", "xai-", "pplx-", "r8_", "lin_api_"), r"[A-Za-z0-9]{36,}"),
    ("huggingface-token", ("hf_",), r"[A-Za-z0-9]{30,}"),
    ("jwt", ("eyJ",), _JWT),
)
# These also end ordinary words, as in `task-`. A colour code or an escape is no word.
_WORD_ENDINGS = ("sk-", "hf_", "SG.", "ASIA", "ACCA", "ABIA", "ATBB", "hvs.", "hvb.")
_WORD_START = r"(?:(?<![A-Za-z0-9]{0})|(?<=[\d\[]m{0})|(?<=\\[nrt]{0})|(?<=%\w\w{0}))"

_VALUE = r"""(?:\\?(?P<quote>["'])(?P<quoted>[^\n]{1,500}?)\\?(?P=quote)|["']?(?P<bare>%s))"""
_BARE = r"""(?>(?:[^\s"'`,;&\\)\]}]|[,;&)\]}](?![\s"'`,;:&)\]}]|\w{1,40}=|\Z))+)"""
_PASSWORDS = ("password", "passwd", "passphrase", "_pass", "_pwd", ";pwd")
_CREDENTIALS = ("secret", "token", "apikey", "accesskey", "privatekey", "secretkey", "_key", "-key")
_KEY_OWNERS = (
    *("api", "access", "secret", "private", "auth", "app", "client", "license"),
    *("master", "signing", "encryption", "subscription", "service"),
)
_ASSIGNED = r"""(?:\\?["'])?(?P<sign>[ \t]{0,40}+(?::=|=>|=(?!=)|:(?!:))[ \t]{0,40}+| )"""
_AUTHORIZATION = (
    r"""(?i)(?:authorization\\?["']?\]?[ \t]{0,9}[:=][ \t]{0,9}\\?["']?(?:[a-z]{3,12} )?|bearer )"""
    r"([\w.~+/=:-]{8,}+)(?![(\[])"
)
_LOGINS = (
    (("://", "@"), r"""://([^\s:/"'<>]{0,200}+):([^\s/"'<>`]{1,400})@(?=[\w\[$])"""),
    (("curl ", " -u"), r""" -u ?["']?([^\s:"']{0,200}+):(?!\d+\s)([^\s"'`]{1,400}+)"""),
    (("curl ", " --user "), r""" --user ["']?([^\s:"']{0,200}+):(?!\d+\s)([^\s"'`]{1,400}+)"""),
)

_REFERS = r"""(?x) [$<{%*(\[@\\~/.#=:|?-] [\w.]* (?:$|[-/{}<>()\[\]%*:$\ ]) | \w+://
    | .{0,40}? (?:\$\{|\{\{|\.\.\.|…|\*\*\*|<\w[\w\ -]*>)"""
_CODE = r"[&*!]?[A-Za-z_][\w.:?>-]*[(\[<]|[A-Za-z_]\w*(?:(?:\??\.|->|::)[A-Za-z_]\w*)+!?$"
_STAND_INS = ("xxxx", "your", "example", "placeholder", "redacted", "changeme", "dummy", "00000000")
_PLAIN = {
    *("true", "false", "none", "null", "nil", "undefined", "string", "str", "text", "bytes"),
    *("required", "optional", "empty", "value", "hidden", "masked", "prompt", "default", "todo"),
    *("pass", "password", "passwd", "pwd", "secret", "token", "test", "localhost", "development"),
}


class Secret:
    """Where a secret lies in a text.

    One that is not `sure` may be an example, such as `password=postgres`: worth keeping out of a
    recording, and no reason to refuse a page.
    """

    __slots__ = ("end", "label", "start", "sure")

    def __init__(self, start: int, end: int, label: str, sure: bool) -> None:
        self.start = start
        self.end = end
        self.label = label
        self.sure = sure


def shaped_like_secrets(text: str, known: Iterable[Secret]) -> list[Secret]:
    """Return the secrets in a text and the `known` ones, the most specific labels first."""
    lowered = text.lower()
    return [*_tokens(text), *known, *_in_requests(text, lowered), *_assignments(text, lowered)]


def judge_setting(name: str, value: str) -> bool | None:
    """Return True if a variable is surely a secret, False if it may be, and None if it is not."""
    if len(value) < 6 or value.lower() in _PLAIN or _is_stand_in(value):
        return None
    if "://" in value:
        return any(word in name for word in ("hook", "dsn")) or None
    if re.match(_REFERS, value):
        return None
    if name.endswith(("key", "pass", "pwd", "salt", "auth", *_PASSWORDS, *_CREDENTIALS)):
        return _is_mixed(value) or len(value) >= 16
    is_named = any(word in name for word in ("secret", "passw", "credential"))
    is_long = len(value) >= 16 and not any(mark in value for mark in " ./,")
    return False if is_named or is_long or _is_random(value) else None


def _tokens(text: str) -> Iterator[Secret]:
    for label, prefixes, rest in _TOKENS:
        for prefix in prefixes:
            if prefix not in text:
                continue
            literal = re.escape(prefix)
            edge = _WORD_START.format(literal) if prefix in _WORD_ENDINGS else ""
            for match in re.finditer(literal + edge + rest, text, re.ASCII):
                yield Secret(match.start(), match.end(), label, not _is_stand_in(match[0][:200]))


def _in_requests(text: str, lowered: str) -> Iterator[Secret]:
    for pattern in (pattern for hints, pattern in _LOGINS if all(hint in text for hint in hints)):
        for match in re.finditer(pattern, text):
            user, value = match.groups()
            if value.lower() not in _PLAIN and not re.match(_REFERS, value):
                is_example = value == user or len(value) < 6 or _is_named(value)
                yield Secret(*match.span(2), "password", not (is_example or _is_stand_in(value)))
    if "authorization" in lowered or "bearer " in lowered:
        for match in re.finditer(_AUTHORIZATION, text, re.ASCII):
            value = match[1]
            is_opaque = _is_random(value) or (_is_mixed(value) and not re.match(_CODE, value))
            if is_opaque or match[0].lower().endswith(f"basic {value.lower()}"):
                sure = _is_random(value) and not _is_stand_in(value)
                yield Secret(*match.span(1), "authorization", sure)


def _assignments(text: str, lowered: str) -> Iterator[Secret]:
    """`password=…`, `"apiKey": "…"`, `--token …` and their like."""
    names = [name for name in (*_PASSWORDS, *_CREDENTIALS) if name in lowered]
    if not names:
        return
    pattern = re.compile(_ASSIGNED + _VALUE % _BARE)
    if len(lowered) != len(text):  # `İ` is two characters in lower case.
        lowered = text.replace("İ", "I").lower()
    for name in names:
        end = 0
        while (start := lowered.find(name, end)) >= 0:
            end = start + len(name)
            before = lowered[max(0, start - 40) : start]
            if name.endswith(("_key", "-key")) and not before.endswith(_KEY_OWNERS):
                continue
            is_flag = before.rpartition(" ")[2].startswith("--")
            is_signed = text[end : end + 43].lstrip("\\\"' \t").startswith(("=", ":"))
            if (is_signed or is_flag) and (match := pattern.match(text, end)):
                group = "quoted" if match["quote"] else "bare"
                is_literal = group == "quoted" or match["sign"] in ("=", " ")
                sure = _judge(match[group], name in _PASSWORDS, group == "quoted", is_literal)
                if sure is not None:
                    label = "password" if name in _PASSWORDS else "secret"
                    yield Secret(*match.span(group), label, sure)
                # What follows a short false start may be the real thing: `token:password=…`.
                end = max(end, match.end() - 200)


def _judge(value: str, is_password: bool, is_quoted: bool, is_literal: bool) -> bool | None:
    """Return True if a value is surely a secret, False if it may be, and None if it is not."""
    value = value[:200]
    if len(value) < 4 or value.lower() in _PLAIN or re.match(_REFERS, value):
        return None
    if not is_quoted and re.match(_CODE, value) and not _is_random(value.partition("(")[0], 20):
        return None
    if _is_stand_in(value) or _is_named(value) or not value.isascii():
        return False if is_password and is_quoted and _is_mixed(value) else None
    if " " in value:
        return False if is_password else None
    if is_password and len(value) >= 6 and _is_mixed(value):
        return True
    if _is_random(value):
        return True
    if is_password:
        return False if is_literal or value.isdigit() else None
    return False if is_literal and len(value) >= 8 and _is_mixed(value) else None


def _is_stand_in(value: str) -> bool:
    lowered = value.lower()
    return any(word in lowered for word in _STAND_INS)


def _is_named(value: str) -> bool:
    """Whether it reads as the name of a secret: `DB_PASSWORD`, `newToken`, `my-api-key`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\s_.-]", value)
    return all(map(str.isalpha, words)) and any(
        word.lower() in ("password", "pass", "pw", "pwd", "secret", "token", "key")
        for word in words
    )


def _is_mixed(value: str) -> bool:
    return any(map(str.isalpha, value)) and any(
        c.isdigit() or c in "!@#$%^&*+" for c in value[:200]
    )


def _is_random(value: str, length: int = 12) -> bool:
    """Whether it is long, and turns between digits and cases more often than names do."""
    longest = max(re.findall(r"[A-Za-z0-9+/]+|$", value[:200]), key=len)
    if len(value) < length or len(longest) < 8:
        return False
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", longest)
    return len(runs) >= 4 and len(longest) / len(runs) < (4 if _is_mixed(longest) else 3)
