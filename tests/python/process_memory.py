"""For the tests that look for leaks."""

import os
from pathlib import Path


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
