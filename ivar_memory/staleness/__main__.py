"""Run as a module with a hall's folder, this refreshes its index, drift included, and ends."""

import os
import sys

from ivar_memory.index.background import refresh_for_hooks
from ivar_memory.repo.hall import find_hall
from ivar_memory.staleness.trust import judge_drift

if __name__ == "__main__":
    refresh_for_hooks(find_hall(sys.argv[1], os.environ), judge_drift)
