"""Identifies an experiment by what its files hold, wherever they lie."""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cuda_source import load_source
from matrix import Toolchain, expand
from plan import OWN_INPUTS, include_folders, with_headers
from settings import ExperimentError, Table
from workload import Sources, read_dataset, read_workloads

from cpu import HEADERS

DIGITS = 16
HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".ipp", ".def")
FOLDER_FLAG = re.compile(r"(?:-I|(?:-isystem|--include-path|--system-include)=?)(.+)")
HEADER_FLAG = re.compile(r"--?(?:pre-)?include=?(/.+)")


def digest_of_file(path: Path) -> str:
    if path.suffix == ".npy":
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    text = path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return hashlib.sha256(text).hexdigest()


def combined(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:DIGITS]


def names_header_by_macro(path: Path) -> bool:
    with suppress(ExperimentError):  # a header that cannot be scanned is the compiler's affair
        return bool(re.search(r"(?m)^\s*#\s*include\s+\w", load_source(path).uncommented))
    return False


def files_of(sources: Sources, flags: tuple[str, ...], environment: dict[str, str]) -> set[Path]:
    """All that the compiler may read, but for the toolkit's headers and the system's."""
    listed = ":".join(environment.get(name, "") for name in ("CPATH", "CPLUS_INCLUDE_PATH"))
    by_flag = [found[1] for found in map(FOLDER_FLAG.fullmatch, flags) if found]
    first = [Path(found[1]) for found in map(HEADER_FLAG.fullmatch, flags) if found]
    folders = [*by_flag, *sources.include, *filter(None, listed.split(":"))]
    sources = replace(
        sources, include=tuple(map(Path, folders)), callees=(*sources.callees, *first)
    )
    files = with_headers(sources)
    if any(map(names_header_by_macro, files)):
        searched = map(Path, include_folders(sources, *files))
        found = {path for folder in searched for path in folder.rglob("*")}
        return files | {path for path in found if path.suffix in HEADER_SUFFIXES and path.is_file()}
    return files


def digests_of(experiment: Path, toolchain: Toolchain) -> dict[str, str]:
    workloads = read_workloads(experiment)
    variants = expand(workloads, toolchain)
    groups = {variant.group: variant for variant in variants}.values()
    files: set[Path] = set()
    for sources, flags in {(variant.sources, variant.flags) for variant in variants}:
        files |= files_of(sources, flags, toolchain.environment)
    for variant in groups:
        workload = workloads[variant.workload]
        arguments = read_dataset(workload, variant.parameters, variant.target).arguments
        files |= {Path(argument.array.path) for argument in arguments if argument.array}
    by_name = defaultdict(list)
    # In an order that is the same on each machine, so that two namesakes cannot trade places.
    for path in sorted(files, key=lambda path: os.path.relpath(path, experiment.resolve().parent)):
        by_name[path.name].append(digest_of_file(path))
    own = sorted([*OWN_INPUTS, *HEADERS.glob("*.hpp")])
    return {
        **{f"the file {name}": combined(digests) for name, digests in by_name.items()},
        "the flags": combined(
            " ".join(flag for flag in variant.flags if "/" not in flag) for variant in variants
        ),
        "the TOML file": combined([json.dumps(Table.load(experiment).values, default=str)]),
        "callcost's generator": combined(map(digest_of_file, own)),
    }
