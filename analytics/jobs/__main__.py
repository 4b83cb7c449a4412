"""A job's process. With an argument it was started ahead, and prepares until its job comes."""

import os
import sys

from analytics.processes import tune


def _run(ahead: bool) -> int:
    tune()
    from analytics.hierarchy.rehearsal import begin_compiling

    if ahead:
        begin_compiling()
    if sys.platform != "win32":
        os.nice(10)  # The pages come first.
    from analytics.jobs.process import main  # It takes most of a second.

    return main(ahead)


sys.exit(_run(len(sys.argv) > 1))
