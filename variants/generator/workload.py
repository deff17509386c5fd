"""An experiment's workloads: which function, called by which kernel, on which data."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arguments import DIMENSIONS, MAX_ELEMENTS, QUALIFIED_NAME, Argument, ArgumentReader, Layout
from rewriter.callees import FUNCTION_NAME
from settings import Table

FORMAT = 1
MAX_THREADS = 1024
MAX_STACK_BYTES = 512 << 10
KEYS = (
    *("about", "callee", "functions", "kernel", "entry", "host", "include", "flags", "parameters"),
    *("boundaries", "baseline", "limit", "axes"),
    *("arguments", "symbols", "setup", "stack_limit"),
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


@dataclass(frozen=True)
class Symbol:
    name: str
    layout: Layout


@dataclass(frozen=True)
class Setup:
    kernel: str
    parameters: list[Layout]
    block: list[int] | None  # None: launched as the timed kernel is
    grid: list[int] | None
    title: str


@dataclass
class Dataset:
    """What the variants that are timed together share."""

    arguments: list[Argument]  # those of the parameters, of the symbols, and of the set-up kernels
    parameters: list[Layout]
    symbols: list[Symbol]
    setups: list[Setup]
    stack_limit_bytes: int | None
    elements: list[int]
    elements_per_thread: int
    dynamic_shared_bytes: int
    tolerance: float
    relative_tolerance: float
    unit: str

    @property
    def array_files(self) -> set[Path]:
        return {Path(array.path) for argument in self.arguments for array in argument.arrays}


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


def padded(sizes: tuple[int, ...] | list[int] | None) -> list[int] | None:
    return [*sizes, 1, 1][:3] if sizes else None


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
    arrays = [(array, a.length) for a in arguments for array in a.arrays]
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


def read_symbols(workload: Table, reader: ArgumentReader) -> list[Symbol]:
    symbols: dict[str, Symbol] = {}
    for table in workload.rows("symbols"):
        name = table.need("symbol", str).removeprefix("::")
        if name in symbols:
            table.fail(f"`{name}` is set twice", "Keep one of the two.")
        symbols[name] = Symbol(name, reader.read_symbol(table.without("symbol"), name))
    return list(symbols.values())


def read_setup(table: Table, reader: ArgumentReader) -> Setup:
    table.allow(["kernel", "arguments", "block", "grid"])
    kernel = table.need("kernel", str)
    if not re.fullmatch(QUALIFIED_NAME, kernel):
        table.fail(f"`kernel` has `{kernel}`", "Name a __global__ function of the kernel's file.")
    parameters = [
        reader.find_buffer(table, given)
        if type(given) is str
        else reader.read(table.child(f"arguments.{number}", given))
        for number, given in enumerate(table.get("arguments", list, []), start=1)
    ]
    for member in (member for layout in parameters for member in layout.members):
        if (argument := reader.arguments[member.argument]).is_checked:
            table.fail(
                f"`{argument.name}` is an {argument.role}, which would lose what is written here",
                "A set-up kernel takes values, inputs and scratch buffers.",
            )
    launch = read_launch(table)
    block = launch.block if "block" in table.values or launch.grid else None
    return Setup(kernel, parameters, padded(block), padded(launch.grid), table.title)


def read_dataset(workload: Table, parameters: dict[str, str], target: str) -> Dataset:
    workload.need("arguments", list)
    reader = ArgumentReader(parameters, target)
    layouts = [reader.read(table) for table in workload.rows("arguments")]
    symbols = read_symbols(workload, reader)
    setups = [read_setup(table, reader) for table in workload.rows("setup")]
    if setups:
        workload.need("entry", str)
    arguments = reader.arguments
    if any(a.role == "scratch" for a in arguments) and not any(a.is_checked for a in arguments):
        workload.fail("no buffer is checked", "Make the kernel's result an `output` or an `inout`.")
    if any(argument.function or argument.reference_function for argument in arguments):
        workload.need("host", str)
    stack = workload.within("stack_limit", workload.get("stack_limit", int, 0), 0, MAX_STACK_BYTES)
    tolerances = [workload.get(key, float, 0) for key in ("tolerance", "relative_tolerance")]
    if min(tolerances) < 0:
        workload.fail("a tolerance is negative", "Give 0 for exact results.")
    per_thread = workload.get("elements_per_thread", int, 1)
    shared = workload.get("dynamic_shared", int, 0)
    return Dataset(
        arguments=arguments,
        parameters=layouts,
        symbols=symbols,
        setups=setups,
        stack_limit_bytes=stack or None,
        elements=read_elements(workload, arguments),
        elements_per_thread=workload.within("elements_per_thread", per_thread, 1, 2**31 - 1),
        dynamic_shared_bytes=workload.within("dynamic_shared", shared, 0, 1 << 20),
        tolerance=tolerances[0],
        relative_tolerance=tolerances[1],
        unit=workload.get("unit", str, ""),
    )
