"""Runs a command, then prints its exit code, wall time, CPU time and peak memory as the last line of standard error.

It is a small process of its own because a child's peak memory starts from that of its parent.
"""

import os
import sys
import time

RSS_UNIT = 1 if sys.platform == "darwin" else 1024

started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
wall = time.perf_counter() - started
cpu = usage.ru_utime + usage.ru_stime
print(f"\n{os.waitstatus_to_exitcode(status)} {wall} {cpu} {usage.ru_maxrss * RSS_UNIT}", file=sys.stderr)
