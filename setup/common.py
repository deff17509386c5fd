"""Where set-up puts things, and how it speaks."""

import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".tools"
OUT = ROOT / "out"


class SetupError(Exception):
    """Something cannot be had. The message says what, and the command that installs it."""


def say(message: str) -> None:
    print(f"callcost: {message}", file=sys.stderr, flush=True)


class BuildProgress:
    """Rewrites one line on a terminal. In a log it adds a line every few seconds."""

    SECONDS_BETWEEN_LINES = 10

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.shown_at: float | None = None

    def show(self, done: int, steps: int, is_compile: bool) -> None:
        now = time.monotonic()
        message = f"compiling: {done} of {steps} steps done after {now - self.started:.0f} s"
        if self.shown_at is None:
            if is_compile:
                say("compiling, which takes a few minutes on two cores; later runs reuse it")
                self.shown_at = now
        elif sys.stderr.isatty():
            print(f"\r\033[Kcallcost: {message}", end="", file=sys.stderr, flush=True)
        elif now - self.shown_at >= self.SECONDS_BETWEEN_LINES:
            say(message)
            self.shown_at = now

    def clear(self) -> None:
        if self.shown_at is not None and sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)


def attempt(*command: str | Path, cwd: Path | None = None, feed: str = "") -> tuple[bool, str]:
    """Whether the command succeeded, and all that it printed."""
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            input=feed,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        return False, str(error)
    return done.returncode == 0, done.stdout


def last_line(output: str) -> str:
    return (output.strip().splitlines() or ["no message"])[-1]
