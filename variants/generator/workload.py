"""An experiment's workloads: which function, called by which kernel, on which data."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arguments import DIMENSIONS, MAX_ELEMENTS, Argument, read_arguments
from rewriter.callees import FUNCTION_NAME
from settings import Table

FORMAT = 1
MAX_THREADS = 1024
KEYS = (
    *("about", "callee", "functions", "kernel", "entry", "host", "include", "flags", "parameters"),
    *("boundaries", "baseline", "limit", "axes", "arguments"),
    *("elements", "cpu_elements", "elements_per_thread", "block", "grid", "dynamic_shared"),
    *("tolerance", "relative_tolerance", "unit"),
)


@dataclass(frozen=True)
class Launch:
    block: tuple[int, ...]
    grid: tuple[int, ...] | None  # None: enough blocks to cover the elements


@dataclass(frozen=True)
class Sources:
    callees: tuple[Path, ...]
    functions: tuple[str, ...]
    kernel: Path
    host: Path | None
    include: tuple[Path, ...]


@dataclass
class Dataset:
    """What the variants that are timed together share."""

    arguments: list[Argument]
    elements: list[int]
    elements_per_thread: int
    dynamic_shared_bytes: int
    tolerance: float
    relative_tolerance: float
    unit: str


def read_workloads(path: Path) -> dict[str, Table]:
    """Each workload's own keys, over those of the one it is `like`, over the top level's."""
    top = Table.load(path)
    top.allow(["format", "workloads", *KEYS])
    if top.get("format", int, FORMAT) != FORMAT:
        top.fail(f"this callcost reads format {FORMAT} only", "Use the release that wrote it.")
    declared = top.child("workloads")
    if not declared.values:
        top.fail("there is no workload", "Add [workloads.NAME]; `callcost new DIR` writes one.")
    workloads: dict[str, Table] = {}
    for name in declared.values:
        if name in KEYS and not isinstance(declared.values[name], dict):
            declared.fail("the workload has no name", "Head its table [workloads.NAME].")
        own = declared.child(declared.label(name))
        own.allow(["like", *KEYS])
        inherited = top.values
        if "like" in own.values:
            inherited = workloads[own.one_of("like", own.need("like", str), workloads)].values
        workloads[name] = Table(inherited | own.values, path, own.title)
    return workloads


def read_dimensions(table: Table, key: str, most: int) -> tuple[int, ...]:
    sizes = tuple(table.within(key, size, 1, most) for size in table.each(key, int))
    if not 1 <= len(sizes) <= 3 or math.prod(sizes) > most:
        table.fail(f"`{key}` has {list(sizes)}", f"It takes up to three sizes, {most} in all.")
    return sizes


def read_launch(table: Table) -> Launch:
    return Launch(
        read_dimensions(table, "block", MAX_THREADS) if "block" in table.values else (256,),
        read_dimensions(table, "grid", 2**31 - 1) if "grid" in table.values else None,
    )


def format_parameter(table: Table, name: str, value: Any) -> str:
    text = str(value).lower() if type(value) is bool else str(value)
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        table.fail(f"`{name}` cannot name a macro", "Use letters, digits and `_`.")
    if type(value) not in (str, int, float, bool) or not text.isprintable():
        table.fail(f"`{name}` has {value!r}", "It takes a number or one line of text.")
    return text


def read_parameters(workload: Table) -> dict[str, str]:
    table = workload.child("parameters")
    return {name: format_parameter(table, name, value) for name, value in table.values.items()}


def read_sources(workload: Table) -> Sources:
    functions = workload.each("functions", str) or [workload.need("functions", str)]
    for function in functions:
        if not FUNCTION_NAME.fullmatch(function):
            workload.fail(
                f"`functions` has `{function}`",
                "Give names only: f, ns::f, Class::member or Class::operator().",
            )
    kernel = workload.path("kernel", workload.need("kernel", str))
    callees = workload.each("callee", str) or [workload.need("callee", str)]
    host = workload.get("host", str, "")
    sources = Sources(
        callees=tuple(workload.path("callee", name) for name in callees),
        functions=tuple(functions),
        kernel=kernel,
        host=workload.path("host", host) if host else None,
        include=tuple(workload.path("include", name) for name in workload.each("include", str)),
    )
    for path in filter(None, (kernel, *sources.callees, sources.host, *sources.include)):
        if re.search(r'[:"\\\n\ud800-\udfff]', str(path)):
            workload.fail(
                f"the path {path} has a colon, a quote, a backslash or a line break, "
                "or is not UTF-8",
                "Rename that folder.",
            )
    return sources


def read_elements(workload: Table, arguments: list[Argument]) -> list[int]:
    arrays = [(a.array, a.length) for a in arguments if a.array]
    rows = [array.rows for array, length in arrays if length is None]
    if "elements" not in workload.values and not rows:
        workload.need("elements", int)
    given = "elements" in workload.values
    elements = list(read_dimensions(workload, "elements", MAX_ELEMENTS)) if given else rows[:1]
    for array, length in arrays:
        if array.rows != (length or math.prod(elements)):
            workload.fail(
                f"{array.path} has {array.rows} rows, and {length or math.prod(elements)} are due",
                "Correct `elements`, or give that argument a `length` of its own.",
            )
    sizes = dict(zip(DIMENSIONS, [*elements, 1, 1], strict=False))
    for argument in arguments:
        if argument.size:
            argument.element.pack(workload, [sizes.get(argument.size, math.prod(elements))])
    return elements


def read_dataset(workload: Table, parameters: dict[str, str], target: str) -> Dataset:
    arguments = read_arguments(workload, parameters, target)
    if any(argument.function for argument in arguments):
        workload.need("host", str)
    tolerances = [workload.get(key, float, 0) for key in ("tolerance", "relative_tolerance")]
    if min(tolerances) < 0:
        workload.fail("a tolerance is negative", "Give 0 for exact results.")
    per_thread = workload.get("elements_per_thread", int, 1)
    shared = workload.get("dynamic_shared", int, 0)
    return Dataset(
        arguments=arguments,
        elements=read_elements(workload, arguments),
        elements_per_thread=workload.within("elements_per_thread", per_thread, 1, 2**31 - 1),
        dynamic_shared_bytes=workload.within("dynamic_shared", shared, 0, 1 << 20),
        tolerance=tolerances[0],
        relative_tolerance=tolerances[1],
        unit=workload.get("unit", str, ""),
    )
