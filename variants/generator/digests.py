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

from flags import header_folders
from matrix import Toolchain, expand
from plan import OWN_INPUTS, with_headers
from rewriter.files import load_file
from settings import ExperimentError, Table
from units import include_folders
from workload import Sources, read_dataset, read_workloads

from cpu import HEADERS

DIGITS = 16
HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc", ".ipp", ".def")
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
        return load_file(path).names_header_by_macro
    return False


def files_of(sources: Sources, flags: tuple[str, ...], environment: dict[str, str]) -> set[Path]:
    """All that the compiler may read, but for the toolkit's headers and the system's."""
    first = [Path(found[1]) for found in map(HEADER_FLAG.fullmatch, flags) if found]
    folders = header_folders(flags, sources.include, environment)
    sources = replace(sources, include=folders, callees=(*sources.callees, *first))
    files = with_headers(sources)
    if any(map(names_header_by_macro, files)):
        searched = include_folders(sources, *files)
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
        files |= read_dataset(workload, variant.parameters, variant.target).array_files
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
