"""A job's process. With an argument it was started ahead, and prepares until its job comes."""

import gc
import os
import sys

from analytics.hierarchy.rehearsal import begin_compiling

gc.set_threshold(100_000)
if ahead := len(sys.argv) > 1:
    begin_compiling()
if sys.platform != "win32":
    os.nice(10)  # The pages come first.

from analytics.jobs.process import main  # noqa: E402  It takes most of a second.

sys.exit(main(ahead))
