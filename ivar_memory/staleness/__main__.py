"""The background refresh: update the index and the drift of the hall in the given folder."""

import os
import sys

from ivar_memory.repo.hall import find_hall
from ivar_memory.staleness.drift_marks import refresh_for_hooks

if __name__ == "__main__":
    refresh_for_hooks(find_hall(sys.argv[1], os.environ), with_drift=True)
