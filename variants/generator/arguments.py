"""A kernel's arguments: inputs and where they come from, outputs and their references, values."""

import re
from dataclasses import dataclass, field

from element import Element, read_element
from npy import Array, read_array
from settings import Table

MAX_ELEMENTS = 1 << 40
KEYS = {
    "input": ("input", "type", "length", "from", "uniform"),
    "output": ("output", "type", "length", "reference"),
    "value": ("value", "cpu_value", "type"),
}
DIMENSIONS = ("width", "height", "depth")
# Sizes can shrink on a small GPU, so a kernel is told them by name.
SIZES = ("elements", *DIMENSIONS)
QUALIFIED_NAME = r"[A-Za-z_]\w*(::[A-Za-z_]\w*)*(<[\w\s,:<>*+-]+>)?"


@dataclass
class Argument:
    role: str
    name: str
    element: Element
    length: int | None = None  # None: as many as the workload has elements
    function: str | None = None  # host code that makes an input or an output's reference
    array: Array | None = None  # a file that does
    uniform: list[float] | None = None
    size: str | None = None
    packed: list[int] = field(default_factory=list)


def read_value(table: Table, key: str, element: Element) -> Argument:
    value = table.values[key]
    if type(value) is str:
        if len(element.fields) != 1:
            table.fail(f"`{value}` is one number", 'Give it a type such as "unsigned".')
        return Argument("value", value, element, size=table.one_of(key, value, SIZES))
    numbers: list[float] = [value] if type(value) is bool else table.each(key, float)
    return Argument("value", str(value), element, packed=list(element.pack(table, numbers)))


def read_origin(table: Table, key: str, argument: Argument) -> None:
    origin = table.need(key, str)
    if origin.lower().endswith(".npy"):
        argument.array = read_array(table.path(key, origin), len(argument.element.fields))
    elif re.fullmatch(QUALIFIED_NAME, origin):
        argument.function = origin
    else:
        table.fail(f"`{key}` has `{origin}`", "Name a function in the host file, or a .npy file.")


def read_input(table: Table, argument: Argument) -> None:
    if ("from" in table.values) == ("uniform" in table.values):
        table.fail(
            f"input `{argument.name}` needs one origin",
            'Give either from = "function", from = "file.npy" or uniform = [low, high].',
        )
    if "uniform" in table.values:
        argument.uniform = table.each("uniform", float)
        if len(argument.uniform) != 2 or argument.uniform[0] > argument.uniform[1]:
            table.fail(f"`uniform` has {argument.uniform}", "It takes [low, high].")
        for bound in argument.uniform:
            fields = argument.element.fields
            argument.element.pack(
                table, [bound if f.scalar[0] == "f" else int(bound) for f in fields]
            )
        return
    read_origin(table, "from", argument)
    if argument.array and argument.array.element != argument.element:
        held = " ".join(field.scalar for field in argument.array.element.fields)
        wanted = " ".join(field.scalar for field in argument.element.fields)
        table.fail(
            f"a row of {table.values['from']} is {held} in {argument.array.element.size} bytes, "
            f"and `type` is {wanted} in {argument.element.size}",
            "Convert it with astype (align=True for a structured type), or correct `type`.",
        )


def read_argument(table: Table, parameters: dict[str, str], target: str) -> Argument:
    table.allow(list(dict.fromkeys(key for keys in KEYS.values() for key in keys)))
    roles = [role for role in KEYS if role in table.values]
    if len(roles) != 1:
        table.fail("an argument has one role", "Give it one of `input`, `output` and `value`.")
    role = roles[0]
    table.allow(KEYS[role])
    element = read_element(table, parameters)
    if role == "value":
        given = [key for key in ("value", "cpu_value") if key in table.values]
        values = [read_value(table, key, element) for key in given]
        return values[-1 if target == "cpu" else 0]
    argument = Argument(role, table.need(role, str), element)
    if "length" in table.values:
        argument.length = table.within("length", table.need("length", int), 1, MAX_ELEMENTS)
    if role == "input":
        read_input(table, argument)
    elif table.need("reference", str) != "baseline":
        read_origin(table, "reference", argument)
    return argument


def read_arguments(workload: Table, parameters: dict[str, str], target: str) -> list[Argument]:
    return [
        read_argument(workload.child(f"arguments.{number}", values), parameters, target)
        for number, values in enumerate(workload.need("arguments", list), start=1)
    ]
