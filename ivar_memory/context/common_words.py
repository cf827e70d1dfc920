"""Words that say little about a topic. Hooks import this module.

Counting pages cannot tell: in a small hall, "please" is as rare as "deadlock".
"""

from ivar_memory.index.terms import STOP_WORDS

_CHAT = """actually afternoon again ago ahead all almost already also alright always another anyone
anything anyway around aren awesome away back basically best better bit both btw bye cheers cool
couldn day else enough even ever every everything exactly fine go goes going gone gonna good got
great guess hadn happen happened happening happens hasn haven hello hey hi hmm honestly idea
kind know last later lately let lgtm like little look looked looking looks lot many maybe mean
mind more morning most much nah need needed needs never nice no nope not nothing now oh ok okay
once one only other others out over own perfect please pls pretty probably proceed quick quickly
quite rather really right said same say says see seem seemed seems shouldn someone something
sometimes somewhere sorry sounds still stuff sure tell thank thanks thing things think though
thought today tomorrow tonight too up want wanted wants wasn way week well weren whatever wonder
wondering wouldn yeah yep yes yesterday yet"""

_WORK = """
add after answer app apply approach before branch break broken bug build call change
check class clean code come command comment commit continue create current data delete describe diff
directory do doc done down each edit end error example explain fail failure feature file find
finish first fix folder follow full function get give help implement improve instead issue item
keep latest line list log main make merge method missing move name new next off old open option
output page part pass plan pr print problem project pull push put question read refactor
remove rename repo repository result return revert review run script second set short show simple
small start step stop summarize summary take task test three time try turn two type undo unit
update use user value variable without work write wrong"""

_FAILURE = """aborted access argument assert assertion assertionerror attribute attributeerror bad
bash bin call cannot caused command compilation compile connection declared defined denied
directory e enoent eacces equal err errno error exception exist exit expect expected fail failure
false fatal find found got identifier import importerror index indexerror int invalid key keyerror
last match module modulenotfounderror most must nameerror nil non none nonetype npm null object
occurred operation operand oserror filenotfounderror panic panicked permission permitted positional
process properties property range recent received recognized referenceerror refused required
resolve runtimeerror sh status str string syntax syntaxerror thread throw token traceback true
typeerror unable uncaught undefined unexpected unknown unrecognized usage valueerror warn warning
zero zsh completed"""


def _with_endings(listed: str) -> frozenset[str]:
    """Return the words and their regular forms. It does no harm that some forms are not words."""
    forms: list[str] = []
    for word in listed.split():
        root = word.removesuffix("e")
        forms += (word, word + "s", root + "es", root + "ed", root + "ing")
    return frozenset(forms)


FILLER_WORDS = STOP_WORDS.union(_CHAT.split())
EVERYDAY_WORDS = _with_endings(_WORK) | {"ran", "running", "getting", "made", "committed", "wrote"}
ERROR_WORDS = _with_endings(_FAILURE)
