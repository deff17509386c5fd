"""Identifies an experiment by what its files hold, wherever they lie."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from matrix import Toolchain, expand
from plan import OWN_INPUTS, with_headers
from settings import Table
from workload import read_dataset, read_workloads

from cpu import HEADERS

DIGITS = 16


def digest_of_file(path: Path) -> str:
    if path.suffix == ".npy":
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    text = path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return hashlib.sha256(text).hexdigest()


def combined(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(texts)).encode()).hexdigest()[:DIGITS]


def digests_of(experiment: Path, toolchain: Toolchain) -> dict[str, str]:
    workloads = read_workloads(experiment)
    groups = {variant.group: variant for variant in expand(workloads, toolchain)}.values()
    files = {
        path for sources in {each.sources for each in groups} for path in with_headers(sources)
    }
    for variant in groups:
        workload = workloads[variant.workload]
        arguments = read_dataset(workload, variant.parameters, variant.target).arguments
        files |= {Path(argument.array.path) for argument in arguments if argument.array}
    by_name = defaultdict(list)
    for path in files:
        by_name[path.name].append(digest_of_file(path))
    own = [*OWN_INPUTS, *HEADERS.glob("*.hpp")]
    return {
        **{f"the file {name}": combined(digests) for name, digests in by_name.items()},
        "the TOML file": combined([json.dumps(Table.load(experiment).values, default=str)]),
        "callcost's generator": combined(map(digest_of_file, own)),
    }
