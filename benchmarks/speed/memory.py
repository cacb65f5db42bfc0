"""Resident memory, as Linux counts it."""

import re
import subprocess
import sys
from pathlib import Path


def peak_megabytes(pid):
    return _peak(Path(f"/proc/{pid}/status").read_text())


def imported_megabytes(*modules):
    code = f"import {', '.join(modules)}; print(open('/proc/self/status').read())"
    return _peak(subprocess.check_output([sys.executable, "-c", code], text=True))


def _peak(status):
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6
