"""Runs a stored lesson, blank and then solved, and prints what went wrong. It draws no picture."""

import contextlib
import io
import json
import sys
from pathlib import Path

from IPython import InteractiveShell


def faults(shell, cells, is_solved):
    from irlab.course import Verdict

    shell.reset()
    for cell in cells:
        source = cell["source"] if is_solved else cell.get("blank", cell["source"])
        with contextlib.redirect_stdout(io.StringIO()):
            outcome = shell.run_cell(source)
        where = f"cell {cell['id']} of the {'solved' if is_solved else 'blank'} copy"
        may_fail = "blank" in cell and not is_solved
        if not outcome.success and not may_fail:
            error = outcome.error_before_exec or outcome.error_in_exec
            yield f"{where} raised {error!r}:\n{source}"
        elif "checks" in cell:
            verdict = outcome.result
            if not isinstance(verdict, Verdict) or verdict.passed != is_solved:
                yield f"{where} gave {verdict!r}"


if __name__ == "__main__":
    shell = InteractiveShell.instance()
    shell.display_formatter.format = lambda thing, **_: ({"text/plain": repr(thing)}, {})
    cells = json.loads(Path(sys.argv[1]).read_bytes())
    for is_solved in False, True:
        for fault in faults(shell, cells, is_solved):
            print(fault)
