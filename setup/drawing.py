"""matplotlib is large and only pages need it, so it is installed when one is first asked for."""

import os
import sys

from common import SetupError, attempt, say
from programs import VENV, install

PROBE = "import importlib.util as u; exit(not all(map(u.find_spec, ['jinja2', 'matplotlib'])))"


def asks_for_drawing(arguments: list[str]) -> bool:
    return any(word.partition("=")[0] in ("--html", "--svg") for word in arguments)


def provide_matplotlib() -> None:
    """Tells the program which Python has it. If none does, the program says so before its work."""
    python = sys.executable
    if not attempt(python, "-c", PROBE)[0]:
        python = str(VENV / "bin" / "python")
        if not attempt(python, "-c", PROBE)[0]:
            try:
                install(["jinja2", "matplotlib"])
            except SetupError as error:
                say(str(error))
                return
    os.environ["CALLCOST_DRAWING_PYTHON"] = python
