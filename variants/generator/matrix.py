"""Expands workloads across boundaries and axes into variants."""

import dataclasses
import itertools
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flags import read_flags
from settings import Table
from workload import (
    Launch,
    Sources,
    format_parameter,
    read_launch,
    read_parameters,
    read_sources,
)

from cpu import host_flags

BOUNDARIES_FILE = Path(__file__).resolve().parent.parent / "boundaries.toml"
MAX_VARIANTS = 5000


@dataclass(frozen=True)
class Boundary:
    about: str
    qualifier: str = ""
    placement: str = "same-unit"
    link: str = "none"
    call: str = "direct"
    keeps_call: bool = False
    by_default: bool = True
    on_cpu: bool = True
    control: str = ""  # for --explain: "sealed-values", "sealed" or "sealed-and-called"
    is_hard_seal: bool = False
    has_frame: bool = False  # the control's empty callee has the real one's frame


@dataclass(frozen=True)
class Variant:
    name: str
    workload: str
    boundary: str
    group: str  # variants of one group share their data, and are timed together
    baseline: str
    boundary_spec: Boundary
    sources: Sources
    parameters: dict[str, str]
    flags: tuple[str, ...]
    launch: Launch
    arch: str
    nvcc: str
    target: str
    launch_bounds: str = ""


@dataclass(frozen=True)
class Choice:
    """One value of one axis. The workload's own setting has no label."""

    label: str
    changes: dict[str, Any]


@dataclass(frozen=True)
class Toolchain:
    """The first architecture and compiler are the workloads' own; any others are axes."""

    target: str
    architectures: list[str]
    compilers: list[tuple[str, str]]  # a label and a path
    environment: dict[str, str]  # that changes what they build, so each recipe carries it
    first_flags: tuple[str, ...]  # from that environment, for every variant
    last_flags: tuple[str, ...]


def read_boundaries() -> dict[str, Boundary]:
    top = Table.load(BOUNDARIES_FILE)
    for name in top.values:
        table = top.child(name)
        table.allow([field.name for field in dataclasses.fields(Boundary)])
        table.one_of("link", table.get("link", str, "none"), ["none", "rdc", "lto", "jit-lto"])
    return {name: Boundary(**boundary_spec) for name, boundary_spec in top.values.items()}


def launch_choice(axes: Table, value: Any) -> Choice:
    table = axes.child("block", value if type(value) is dict else {"block": value})
    table.allow(["block", "grid"])
    launch = read_launch(table)
    sizes = {"block": launch.block, "grid": launch.grid}
    label = "/".join(f"{key}={'x'.join(map(str, size))}" for key, size in sizes.items() if size)
    return Choice(label, {"launch": launch})


def flags_for(target: str, table: Table, key: str) -> tuple[str, ...]:
    flags = read_flags(table, key)
    return host_flags(flags) if target == "cpu" else flags


def read_axes(workload: Table, own: Variant, toolchain: Toolchain) -> list[list[Choice]]:
    axes = workload.child("axes")
    axes.allow(["arch", "nvcc", "flags", "block", "parameters", "boundaries"])
    architectures = dict.fromkeys(toolchain.architectures + axes.each("arch", str))
    named = axes.child("nvcc")
    compilers = dict(toolchain.compilers) | {
        named.label(label): str(named.path(label, named.need(label, str))) for label in named.values
    }
    flags = axes.child("flags")
    blocks = axes.values.get("block", [])
    flag_choices = [
        Choice(
            f"flags={flags.label(label)}",
            {"flags": own.flags + flags_for(own.target, flags, label)},
        )
        for label in flags.values
    ]
    on_gpu = [
        [Choice(f"arch={axes.label(arch)}", {"arch": arch}) for arch in architectures],
        [Choice(f"nvcc={label}", {"nvcc": path}) for label, path in compilers.items()],
        flag_choices,
        [launch_choice(axes, value) for value in (blocks if type(blocks) is list else [blocks])],
    ]
    return [
        [Choice("", {})] + [c for c in choices if dataclasses.replace(own, **c.changes) != own]
        for choices in ([flag_choices] if own.target == "cpu" else on_gpu)
    ]


def read_parameter_axes(workload: Table, own: dict[str, str]) -> list[list[Choice]]:
    table = workload.child("axes").child("parameters")
    axes = []
    for name in table.values:
        values = [format_parameter(table, name, value) for value in table.need(name, list)]
        choices = [Choice("", {})] if name in own or not values else []
        for value in values:
            if value != own.get(name):
                label = re.sub(r"[^A-Za-z0-9_.-]+", "_", value)[:64]
                choices.append(Choice(f"{name}={label}", {name: value}))
        axes.append(choices)
    return axes


def joined(*labels: str) -> str:
    return "/".join(label for label in labels if label)


def merged(choices: tuple[Choice, ...]) -> Choice:
    changes = {key: value for choice in choices for key, value in choice.changes.items()}
    return Choice(joined(*(choice.label for choice in choices)), changes)


def expand_workload(
    name: str, workload: Table, known: dict[str, Boundary], toolchain: Toolchain, room: int
) -> list[Variant]:
    def boundaries_of(table: Table, choices: list[str], default: list[str]) -> list[str]:
        named = [table.one_of("boundaries", b, choices) for b in table.each("boundaries", str)]
        chosen = list(dict.fromkeys(named)) or default
        return [each for each in chosen if known[each].on_cpu or toolchain.target == "cuda"]

    boundaries = boundaries_of(workload, list(known), [b for b in known if known[b].by_default])
    if not boundaries:
        workload.fail("none of its `boundaries` exists on the CPU", "Add one, such as inline.")
    allowed = workload.each("boundaries", str) or boundaries
    swept = boundaries_of(workload.child("axes"), allowed, boundaries)
    first = workload.get("baseline", str, "inline" if "inline" in boundaries else boundaries[0])
    own = Variant(
        *(name, name, workload.one_of("baseline", first, boundaries), name, "", known[first]),
        sources=read_sources(workload),
        parameters=read_parameters(workload),
        flags=flags_for(toolchain.target, workload, "flags"),
        launch=read_launch(workload),
        arch=toolchain.architectures[0],
        nvcc=toolchain.compilers[0][1],
        target=toolchain.target,
    )
    axes = read_axes(workload, own, toolchain)
    parameter_axes = read_parameter_axes(workload, own.parameters)
    per_group = len(boundaries) + len(swept) * (math.prod(map(len, axes)) - 1)
    count = per_group * math.prod(map(len, parameter_axes))
    if count > room:
        workload.fail(
            f"its {count} variants take the matrix past the limit of {MAX_VARIANTS}",
            "Axes multiply: shorten one, or name fewer `boundaries` in the axes table.",
        )

    variants = []
    for data in map(merged, itertools.product(*parameter_axes)):
        for build in map(merged, itertools.product(*axes)):
            for boundary in swept if build.label else boundaries:
                # Like with like where that exists, so that one thing differs in each ratio.
                alike = boundary != first and first in swept
                variants.append(
                    dataclasses.replace(
                        own,
                        name=joined(name, boundary, data.label, build.label),
                        boundary=boundary,
                        group=joined(name, data.label),
                        baseline=joined(name, first, data.label, build.label if alike else ""),
                        boundary_spec=known[boundary],
                        parameters=own.parameters | data.changes,
                        **build.changes,
                    )
                )
    if len({variant.name for variant in variants}) < count:
        workload.fail("two values of an axis get the same name", "Remove or respell one of them.")
    return variants


def expand(workloads: dict[str, Table], toolchain: Toolchain) -> list[Variant]:
    known = read_boundaries()
    variants: list[Variant] = []
    for name, workload in workloads.items():
        variants += expand_workload(name, workload, known, toolchain, MAX_VARIANTS - len(variants))
    first, last = toolchain.first_flags, toolchain.last_flags
    if toolchain.target == "cpu":
        first, last = host_flags(first), host_flags(last)
    return [dataclasses.replace(each, flags=first + each.flags + last) for each in variants]


def derive(variants: list[Variant], requests: list[dict[str, Any]]) -> list[Variant]:
    """The controls and remedies that --explain asks for, each a variant with a few changes."""
    by_name = {variant.name: variant for variant in variants}
    derived = []
    for request in requests:
        origin = by_name[request["origin"]]
        derived.append(
            dataclasses.replace(
                origin,
                name=request["name"],
                boundary_spec=dataclasses.replace(origin.boundary_spec, **request["boundary_spec"]),
                flags=origin.flags + tuple(request["flags"]),
                launch_bounds=request["launch_bounds"],
            )
        )
    return derived
