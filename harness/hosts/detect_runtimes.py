"""Reads every runtime.toml, looks for what each needs, and prints what it found as JSON.

It runs before each `callcost host`, so a runtime that was installed since is simply there.
docs/host.md describes the file.
"""

import argparse
import glob
import json
import os
import re
import shutil
import sys
import tomllib
from pathlib import Path
from string import Template
from types import SimpleNamespace
from typing import Any

HOSTS = Path(__file__).resolve().parent
USUAL_HOMES = ["$own", "/usr/local", "/usr"]

Table = dict[str, Any]
Files = dict[str, Path]


def newest_first(pattern: str) -> list[Path]:
    def version(path: str) -> list[int]:
        return [int(number) for number in re.findall(r"[0-9]+", path)]

    return [Path(path) for path in sorted(glob.glob(pattern), key=version, reverse=True)]


def homes_of(need: Table, own: Path) -> list[Path]:
    variables = {name: value for name, value in os.environ.items() if value} | {"own": str(own)}
    escaped = {name: glob.escape(value) for name, value in variables.items()}
    homes = [
        home.absolute()
        for pattern in need.get("homes", USUAL_HOMES)
        for home in newest_first(Template(pattern).safe_substitute(escaped))
    ]
    if "program" in need:
        program = Path(need["program"])
        if on_path := shutil.which(program.name):
            homes.append(Path(on_path).resolve().parents[len(program.parts) - 1])
    return homes


def files_in(home: Path, need: Table) -> Files | None:
    """All from one home, so that a header never meets another release's library."""
    files = {"home": home}
    for role, patterns in need["files"].items():
        matches = [
            path
            for pattern in patterns
            for path in newest_first(f"{glob.escape(str(home))}/{pattern}")
            if os.access(path, os.R_OK)
        ]
        if wanted := need.get("containing", {}).get(role):
            matches = [path for path in matches if re.search(wanted.encode(), path.read_bytes())]
        if not matches:
            return None
        files[role] = matches[0]
    return files


def find(need: Table, own: Path) -> Files | None:
    return next(filter(None, (files_in(home, need) for home in homes_of(need, own))), None)


def describe_row(name: str, row: Table, found: dict[str, Files], places: Table) -> Table:
    missing = [need for need in row.get("needs", []) if need not in found]
    values = places | {need: SimpleNamespace(**files) for need, files in found.items()}
    return {
        "name": name,
        "method": row["method"],
        "needs": row.get("needs", []),
        "missing": missing,
        "command": [] if missing else [word.format_map(values) for word in row["command"]],
        "environment": row.get("environment", {}),
        "cache_variables": row.get("cache_variables", []),
        "needs_cuda": row.get("needs_cuda", False),
        "may_use_gpu": row.get("may_use_gpu", False),
    }


def detect(own: Path, build: Path) -> Table:
    runtimes = {
        file.parent: tomllib.loads(file.read_text(encoding="utf-8"))
        for file in HOSTS.parent.glob("**/runtime.toml")
    }
    folders = sorted(runtimes, key=lambda folder: runtimes[folder]["position"])
    needs = {
        name: need for folder in folders for name, need in runtimes[folder].get("needs", {}).items()
    }
    found = {name: files for name, need in needs.items() if (files := find(need, own))}
    places = {"build": build, "source": HOSTS, "python": sys.executable}
    return {
        "needs": [
            {
                "name": name,
                "title": need["title"],
                "home": str(found[name]["home"]) if name in found else None,
                "apt": need.get("apt", []),
                "conda": need.get("conda", []),
            }
            for name, need in needs.items()
        ],
        "rows": [
            describe_row(name, row, found, places)
            for folder in folders
            for name, row in runtimes[folder].get("rows", {}).items()
        ],
        # Meson reads a list as a Python literal.
        "meson_options": [
            f"-Dfolders={[folder.name for folder in folders if folder.parent == HOSTS]}",
            f"-Dfound={[f'{n}.{role}={path}' for n in found for role, path in found[n].items()]}",
        ],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("own", type=Path, help="where `callcost runtimes --install` puts things")
    parser.add_argument("build", type=Path, help="where the bridges are built")
    arguments = parser.parse_args()
    json.dump(detect(arguments.own, arguments.build), sys.stdout)
