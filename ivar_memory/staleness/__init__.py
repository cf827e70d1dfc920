"""Whether a change of the code has outdated a page."""
