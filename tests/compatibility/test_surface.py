from tests.compatibility import surface
from tests.reference import commands

SPEAK_OTHER_FORMATS = {"brief", "browse", "capture", "mcp", "recall"}


def test_no_promise_is_taken_back_and_each_new_one_is_written_down(tmp_path):
    tour = surface.take_tour(tmp_path)
    everything = {name for name, _ in commands()} | {tool["name"] for tool in tour.tools}
    assert everything - tour.answers.keys() == SPEAK_OTHER_FORMATS, "Add it to the tour."
    promised, offered = surface.promised(), surface.offered(tour)
    assert surface.missing(promised, offered) == [], "Programs rely on these."
    assert surface.missing(offered, promised) == [], surface.__doc__
