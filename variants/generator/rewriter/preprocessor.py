"""Asks the compiler what a unit is once its macros are expanded and its #if lines decided."""

import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from settings import ExperimentError, is_file

from rewriter.files import includes_in, load_file, load_in_any_encoding, reached_headers, tokens_in
from rewriter.program import Program
from rewriter.syntax import fill

# A macro with such a value can hide no declaration and no qualifier.
PLAIN_VALUE = re.compile(r"-?[\d.][\w.+-]*|float|double|int|unsigned|long|true|false")
MACRO_FLAG = re.compile(r"-[DU]|-macro|include|imacros|isystem|options-file|optf")


class NotPreprocessed(Exception):
    """The message is the compiler's."""

    @property
    def gist(self) -> str:
        lines = str(self).split("\n")
        return next((line for line in lines if re.search("error|fatal", line)), lines[0])


@dataclass(frozen=True, order=True)
class MacroCall:
    """A text to expand at the end of a unit, with the definitions that no longer hold there."""

    text: str
    definitions: tuple[tuple[str, str], ...]  # each macro's name, and the operand of its #define


@dataclass(frozen=True)
class Compiler:
    """All that decides how a unit is preprocessed, but for its files."""

    nvcc: str
    target: str
    flags: tuple[str, ...]
    macros: tuple[tuple[str, str], ...]  # defined at the top of each unit
    folders: tuple[Path, ...]  # where the user's headers are, in the order of the search
    environment: tuple[tuple[str, str], ...]
    prelude: Path | None = None  # a header that each unit includes first
    is_of_project: bool = False  # then it runs in the current folder, on files of any encoding

    def run(self, arguments: list[str], folder: Path | None = None) -> tuple[str, str]:
        variables = os.environ | dict(self.environment)
        # `flags` holds these already.
        variables |= dict.fromkeys(["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"], "")
        try:
            done = subprocess.run(
                arguments,
                cwd=folder,
                env={name: value for name, value in variables.items() if value},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
            )
        except OSError as error:
            raise NotPreprocessed(f"{arguments[0]}: {error.strerror}") from None
        if done.returncode:
            raise NotPreprocessed(done.stderr)
        return done.stdout, done.stderr

    def command(self) -> list[str]:
        """With those of the builder's flags that define a macro."""
        if self.target == "cuda":
            # -dD keeps each #define and #undef, for a patch that has to write a macro out.
            return [self.nvcc, "-E", *self.flags, *["-Xcompiler=-dD"] * self.is_of_project]
        host = dict(self.environment).get("CUDAHOSTCXX") or "g++"
        own = ["-O3", "-march=native", "-fPIC", "-fno-math-errno", "-std=gnu++17"]
        return [host, "-E", *own, *toolkit_includes(self), *self.flags, "-x", "c++"]


@cache
def toolkit_includes(compiler: Compiler) -> tuple[str, ...]:
    """Debian's nvcc names no folder, since its headers are among the system's."""
    _, plan = compiler.run([compiler.nvcc, "--dryrun", "-E", "-x", "cu", os.devnull])
    folder = re.search(r'^#\$ INCLUDES=.*?"-I(.*?)"', plan, re.MULTILINE)
    return ("-isystem", str(Path(folder[1]).resolve())) if folder else ()


def is_plain(roots: tuple[Path, ...], compiler: Compiler) -> bool:
    """Whether the preprocessor would only join the files, so that it need not be started."""
    if compiler.is_of_project or any(map(MACRO_FLAG.search, compiler.flags)):
        return False
    if not all(PLAIN_VALUE.fullmatch(value) for _, value in compiler.macros):
        return False
    files = set(roots).union(*(reached_headers(root, compiler.folders) for root in roots))
    try:
        return all(
            directive.name == "pragma" or directive in includes_in(path, compiler.folders)
            for path in files
            for directive in load_file(path).directives
        )
    except ExperimentError:
        return False


def joined(roots: tuple[Path, ...], folders: tuple[Path, ...]) -> str:
    """Plain files with their headers, marked as the preprocessor marks them."""
    seen: set[Path] = set()

    def pieces(path: Path, outer: tuple[Path, ...]) -> Iterator[str]:
        file = load_file(path)
        seen.add(path)
        yield f'# 1 "{path}" 1'
        done = 0
        for directive, header in includes_in(path, folders).items():
            if header in seen and load_file(header).is_read_once:
                continue
            if header in outer:
                raise NotPreprocessed(f"{header} includes itself")
            yield file.text[done : directive.start]
            yield from pieces(header, (*outer, path))
            yield f'# {directive.last_line + 1} "{path}" 2'
            done = directive.end + 1
        yield file.text[done:]

    return "\n".join(piece for root in roots for piece in (*pieces(root, ()), '# 1 "" 2'))


def preprocessed(
    roots: tuple[Path, ...], compiler: Compiler, asked: Iterable[MacroCall] = ()
) -> str:
    # nvcc passes -I through a shell; the environment carries any path.
    environment = dict(compiler.environment) | {"CPATH": ":".join(map(str, compiler.folders))}
    searching = replace(compiler, environment=tuple(environment.items()))
    files = [load_file(root) for root in roots]
    with tempfile.TemporaryDirectory(prefix="callcost-") as folder:
        text = fill("probe.cu.j2", compiler=compiler, files=files, asked=asked)
        probe = Path(folder, "probe.cu")
        probe.write_text(text, encoding="utf-8", errors="surrogateescape")
        is_file(Path(compiler.nvcc))  # another compiler at that path may expand otherwise
        start = None if compiler.is_of_project else probe.parent
        return searching.run([*compiler.command(), str(probe)], start)[0]


def expansions_of(
    calls: list[MacroCall], roots: tuple[Path, ...], compiler: Compiler
) -> dict[MacroCall, list[str]]:
    """The tokens that each gives."""
    answers = preprocessed(roots, compiler, calls).split("callcost_asks")[1:] if calls else []
    return {
        call: [token[0] for token in tokens_in(answer)]
        for call, answer in zip(calls, answers, strict=True)
    }


programs: dict[tuple[tuple[Path, ...], Compiler | tuple[Path, ...]], Program] = {}
locks: dict[object, threading.Lock] = {}


def read_program(roots: tuple[Path, ...], compiler: Compiler) -> Program:
    """Of the unit that holds those files in that order. Any thread may ask."""
    plain = is_plain(roots, compiler)
    key = (roots, compiler.folders if plain else compiler)
    with locks.setdefault(key, threading.Lock()):
        if key not in programs:
            text = joined(roots, compiler.folders) if plain else preprocessed(roots, compiler)
            load = load_in_any_encoding if compiler.is_of_project else load_file
            programs[key] = Program(compiler.folders, load).read_marked(text, roots)
        return programs[key]
