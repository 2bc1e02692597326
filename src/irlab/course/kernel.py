"""The notebook kernel that irlab runs in, if there is one."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


def notebook_shell() -> "InteractiveShell | None":
    """None in a script, and in IPython on a terminal."""
    ipython = sys.modules.get("IPython")  # a kernel has imported it, and nothing else should have to
    if not ipython:
        return None
    shell: InteractiveShell | None = ipython.get_ipython()
    return shell if hasattr(shell, "kernel") else None
