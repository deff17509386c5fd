"""An interactive Bash on a pseudo-terminal, to press Tab in."""

import os
import pty
import re
import select
import subprocess
from contextlib import contextmanager

# Ctrl-T prints the line as it stands, and clears it.
SHOW_LINE = r"""bind -x '"\C-t": printf "<%s>%s\n" "$READLINE_LINE" shown; READLINE_LINE='"""


@contextmanager
def bash(folder, set_up, environment):
    """Gives a function that types keys and returns the line that they leave."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    shell = subprocess.Popen(
        ["bash", "--norc", "--noprofile", "-i"],
        cwd=folder,
        env=environment | {"TERM": "dumb", "INPUTRC": os.devnull, "HISTFILE": "", "PS1": "$ "},
        start_new_session=True,
        **streams,
    )

    def type_keys(keys):
        os.write(ours, f"{keys}\x14".encode())
        screen = ""
        # The prompt comes back once the terminal takes single keys again.
        while not (shown := re.search(r"<([^<]*)>shown\s+\$ ", screen)):
            assert select.select([ours], [], [], 120)[0], screen
            screen += os.read(ours, 1 << 16).decode(errors="replace")
        return shown[1]

    try:
        os.write(ours, f"{SHOW_LINE}; {set_up}; echo rea''dy\n".encode())
        screen = b""
        while not re.search(rb"ready\s+\$ ", screen):
            assert select.select([ours], [], [], 120)[0], screen
            screen += os.read(ours, 1 << 16)
        yield type_keys
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)
        os.close(theirs)
