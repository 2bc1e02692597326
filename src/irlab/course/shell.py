"""The IPython shell of the notebook that irlab runs in, if there is one."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


def notebook_shell() -> "InteractiveShell | None":
    """The notebook's shell. There is none in a script, or in IPython on a terminal."""
    ipython = sys.modules.get("IPython")  # a notebook has imported it, and a script need not
    if not ipython:
        return None
    shell: InteractiveShell | None = ipython.get_ipython()
    return shell if hasattr(shell, "kernel") else None
