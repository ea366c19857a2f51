"""Starts the command, which auditwheel has moved beside the package so that it finds its libraries."""

import os
import signal
import sys
from importlib.util import find_spec

package = find_spec("dimexpr")
if not package or not package.origin:
    sys.exit("dimexpr: this Python does not find the package")
# Python ignores these, and the command would inherit that.
for number in signal.SIGPIPE, signal.SIGXFSZ:
    signal.signal(number, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(package.origin) + ".scripts", "dimexpr"), sys.argv)
