"""Reads TOML tables so that every mistake names its file, its table and its key."""

import difflib
import math
import os
import re
import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn, TypeVar

MAX_FILE_BYTES = 4 << 20
MOST_NAMED = 40
# What `callcost new --from` writes where only the user knows the answer.
UNFILLED = "TODO"
KIND_NAMES = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}
T = TypeVar("T")
# Each path that was looked at, and whether it was there. Resolved, they would not show that a link
# now leads elsewhere.
consulted: dict[Path, bool] = {}


class ExperimentError(Exception):
    """The message names the input, the cause and the remedy."""


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ExperimentError(
                f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB.\n"
                "Keep bulk data in a .npy file or in a header."
            )
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ExperimentError(f"cannot read {path}: {error.strerror}.\nCheck the name.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ExperimentError(f"{path}:{line}: this is not UTF-8.\nSave it as UTF-8.") from None


def is_file(path: Path) -> bool:
    path = path.absolute()
    if path not in consulted:
        consulted[path] = os.path.isfile(path)
    return consulted[path] and not path.is_dir()


def suggest(typed: str, known: Iterable[str]) -> str:
    names = list(known)
    nearest = difflib.get_close_matches(typed, names, n=1, cutoff=0)
    if not nearest:
        return "There are none to choose from."
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return f"Did you mean `{nearest[0]}`? Known: {', '.join(names[:MOST_NAMED])}{more}."


def is_kind(value: object, kind: type) -> bool:
    if kind is float:
        return type(value) is int or (type(value) is float and math.isfinite(value))
    return type(value) is kind


@dataclass(frozen=True)
class Table:
    values: dict[str, Any]
    file: Path
    title: str = ""

    @staticmethod
    def load(path: Path) -> "Table":
        try:
            return Table(tomllib.loads(read_text(path)), path)
        except tomllib.TOMLDecodeError as error:
            raise ExperimentError(
                f"{path} is not valid TOML: {error}.\n"
                'Correct that line. Strings take straight quotes ("), and paths forward slashes.'
            ) from None
        except RecursionError:
            raise ExperimentError(
                f"{path} nests hundreds of levels deep.\nAn experiment needs five at most."
            ) from None

    def place(self) -> str:
        return f"{self.file}, [{self.title}]" if self.title else f"{self.file}, top level"

    def fail(self, cause: str, remedy: str) -> NoReturn:
        raise ExperimentError(f"{self.place()}: {cause}.\n{remedy}")

    def allow(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                self.fail(f"unknown key `{key}`", suggest(key, keys))

    def check(self, key: str, value: Any, kind: type[T]) -> T:
        if value == UNFILLED:
            self.fail(f"`{key}` is still {UNFILLED}", f"Fill in each {UNFILLED} in the file.")
        if not is_kind(value, kind):
            self.fail(f"`{key}` has {value!r}", f"It takes {KIND_NAMES[kind]}.")
        checked: T = value
        return checked

    def get(self, key: str, kind: type[T], default: T) -> T:
        return self.check(key, self.values[key], kind) if key in self.values else default

    def need(self, key: str, kind: type[T]) -> T:
        if key not in self.values:
            self.fail(f"`{key}` is missing", f"Add it; it takes {KIND_NAMES[kind]}.")
        return self.check(key, self.values[key], kind)

    def each(self, key: str, kind: type[T]) -> list[T]:
        """A list, where one value stands for a list of one."""
        values = self.values.get(key, [])
        return [self.check(key, v, kind) for v in (values if type(values) is list else [values])]

    def child(self, key: str, values: Any = None) -> "Table":
        values = self.values.get(key, {}) if values is None else values
        return Table(self.check(key, values, dict), self.file, f"{self.title}.{key}".lstrip("."))

    def rows(self, key: str) -> list["Table"]:
        """The tables in a list, which errors number from 1."""
        values = enumerate(self.get(key, list, []), start=1)
        return [self.child(f"{key}.{number}", row) for number, row in values]

    def without(self, key: str) -> "Table":
        return replace(self, values={k: v for k, v in self.values.items() if k != key})

    def one_of(self, key: str, value: str, known: Collection[str]) -> str:
        if value not in known:
            self.fail(f"`{key}` names `{value}`, which is unknown", suggest(value, known))
        return value

    def within(self, key: str, value: int, low: int, high: int) -> int:
        if not low <= value <= high:
            self.fail(f"`{key}` has {value}", f"It takes {low} to {high}.")
        return value

    def label(self, name: str) -> str:
        """A name that becomes part of a variant's name, and so of a folder's."""
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
            self.fail(
                f"`{name}` cannot be a name",
                "Use up to 64 letters, digits, `-`, `_` and `.`, starting with a letter or digit.",
            )
        return name

    def path(self, key: str, name: str) -> Path:
        """An existing file or folder, named relative to the TOML file."""
        path = (self.file.parent / name).resolve()
        if not path.exists():
            siblings = [entry.name for entry in path.parent.glob("*")]
            near = difflib.get_close_matches(path.name, siblings, n=1)
            remedy = f"Did you mean `{near[0]}`?" if near else "Paths start at this file's folder."
            self.fail(f"`{key}` names {name}, which does not exist", remedy)
        consulted[(self.file.parent / name).absolute()] = True
        return path
