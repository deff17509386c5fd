"""What kernels are given: buffers with their contents and references, values, and structs."""

import re
from dataclasses import dataclass, field

from element import POINTER, Element, Field, aligned, is_float, read_element, size_of
from npy import Array, read_array
from settings import Table

MAX_ELEMENTS = 1 << 40
MAX_STRUCT_BYTES = 1 << 20
ORIGINS = ("from", "uniform", "fill")
KEYS = {
    "input": ("input", "type", "length", *ORIGINS),
    "output": ("output", "type", "length", "reference"),
    "inout": ("inout", "type", "length", *ORIGINS, "reference"),
    "scratch": ("scratch", "bytes", "length"),
    "value": ("value", "cpu_value", "type"),
    "struct": ("struct", "bytes"),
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
    # One of these five gives the contents before a launch.
    function: str | None = None
    array: Array | None = None
    uniform: list[float] | None = None
    size: str | None = None
    packed: list[int] = field(default_factory=list)
    # A checked buffer with neither kind of reference is compared with the baseline's.
    reference_function: str | None = None
    reference_array: Array | None = None

    @property
    def is_checked(self) -> bool:
        return self.role in ("output", "inout")

    @property
    def arrays(self) -> list[Array]:
        return [array for array in (self.array, self.reference_array) if array]


@dataclass(frozen=True)
class Member:
    argument: int  # its position among all the workload's arguments
    offset: int
    title: str  # of the table that declares it


@dataclass(frozen=True)
class Layout:
    """The bytes of one parameter or symbol. A buffer stands in them as its address."""

    members: list[Member]
    size: int
    alignment: int
    title: str
    is_struct: bool = False


def read_function_or_file(
    table: Table, key: str, element: Element
) -> tuple[str | None, Array | None]:
    name = table.need(key, str)
    if name.lower().endswith(".npy"):
        return None, read_array(table.path(key, name), len(element.fields))
    if not re.fullmatch(QUALIFIED_NAME, name):
        table.fail(f"`{key}` has `{name}`", "Name a function in the host file, or a .npy file.")
    return name, None


def read_numbers(table: Table, key: str) -> list[float]:
    return [table.values[key]] if type(table.values[key]) is bool else table.each(key, float)


def check_file_type(table: Table, stored: Element, element: Element) -> None:
    # NumPy has no bfloat16, so a file holds the bits.
    fields = [Field(f.scalar.replace("b2", "u2"), f.offset) for f in element.fields]
    if stored != Element(tuple(fields), element.size):
        table.fail(
            f"a row of {table.values['from']} is {' '.join(f.scalar for f in stored.fields)} in "
            f"{stored.size} bytes, and `type` is {' '.join(f.scalar for f in fields)} in "
            f"{element.size}",
            "Convert it with astype (align=True for a structured type), or correct `type`.",
        )


def read_contents(table: Table, argument: Argument) -> None:
    element = argument.element
    if sum(key in table.values for key in ORIGINS) != 1:
        table.fail(
            f"`{argument.name}` needs one origin",
            'Give one of from = "function", from = "file.npy", uniform = [low, high] and fill = 0.',
        )
    if "fill" in table.values:
        numbers = read_numbers(table, "fill")
        numbers *= len(element.fields) if len(numbers) == 1 else 1
        argument.packed = list(element.pack(table, numbers, "fill"))
    elif "uniform" in table.values:
        argument.uniform = table.each("uniform", float)
        if len(argument.uniform) != 2 or argument.uniform[0] > argument.uniform[1]:
            table.fail(f"`uniform` has {argument.uniform}", "It takes [low, high].")
        for bound in argument.uniform:
            element.pack(
                table, [bound if is_float(f.scalar) else int(bound) for f in element.fields]
            )
    else:
        argument.function, argument.array = read_function_or_file(table, "from", element)
        if argument.array:
            check_file_type(table, argument.array.element, element)


def read_length(table: Table) -> int | None:
    if "length" not in table.values:
        return None
    return table.within("length", table.need("length", int), 1, MAX_ELEMENTS)


class ArgumentReader:
    """Collects a workload's buffers and values in one list, in the order in which it meets them."""

    def __init__(self, parameters: dict[str, str], target: str) -> None:
        self.parameters = parameters
        self.target = target
        self.arguments: list[Argument] = []

    def layout_of(self, position: int, title: str) -> Layout:
        argument = self.arguments[position]
        size, alignment = size_of(POINTER), size_of(POINTER)
        if argument.role == "value":
            size = argument.element.size * (argument.length or 1)
            alignment = argument.element.alignment
        return Layout([Member(position, 0, title)], size, alignment, title)

    def add(self, argument: Argument, table: Table) -> Layout:
        self.arguments.append(argument)
        return self.layout_of(len(self.arguments) - 1, table.title)

    def read_value(self, table: Table, length: int = 1) -> Argument:
        element = read_element(table, self.parameters)
        values = []
        for key in filter(table.values.__contains__, ("value", "cpu_value")):
            value = Argument("value", str(table.values[key]), element, length)
            if type(table.values[key]) is not str:
                numbers, width = read_numbers(table, key), len(element.fields)
                is_whole_array = len(numbers) == width * length
                rows = range(0, len(numbers), width) if is_whole_array else []
                for row in [numbers[start : start + width] for start in rows] or [numbers]:
                    value.packed += element.pack(table, row, key)
            elif table.need(key, str) and len(element.fields) * length != 1:
                table.fail(f"`{value.name}` is one number", 'Give it a type such as "unsigned".')
            else:
                value.size = table.one_of(key, table.need(key, str), SIZES)
            values.append(value)
        return values[-1 if self.target == "cpu" else 0]

    def read_buffer(self, table: Table, role: str) -> Argument:
        if role == "scratch":
            size = table.within("bytes", table.need("bytes", int), 1, MAX_STRUCT_BYTES)
            return Argument(role, table.need(role, str), Element((), size), read_length(table))
        element = read_element(table, self.parameters)
        buffer = Argument(role, table.need(role, str), element, read_length(table))
        if role != "output":
            read_contents(table, buffer)
        if buffer.is_checked and table.need("reference", str) != "baseline":
            reference = read_function_or_file(table, "reference", element)
            buffer.reference_function, buffer.reference_array = reference
        return buffer

    def read_struct(self, table: Table) -> Layout:
        members: list[Member] = []
        end, widest = 0, 1
        for each in table.rows("struct"):
            inner = self.read(each.without("offset"))
            start = each.get("offset", int, aligned(end, inner.alignment))
            each.within("offset", start, end, MAX_STRUCT_BYTES)
            members += [Member(m.argument, start + m.offset, m.title) for m in inner.members]
            end, widest = start + inner.size, max(widest, inner.alignment)
        if not members:
            table.fail("`struct` is empty", "List its members, as `arguments` lists parameters.")
        size = table.get("bytes", int, aligned(end, widest))
        table.within("bytes", size, end, MAX_STRUCT_BYTES)
        return Layout(members, size, widest, table.title, is_struct=True)

    def read(self, table: Table) -> Layout:
        table.allow(list(dict.fromkeys(key for keys in KEYS.values() for key in keys)))
        roles = [role for role in KEYS if role in table.values]
        if len(roles) != 1:
            table.fail("an argument has one role", f"Give it one of {', '.join(KEYS)}.")
        table.allow(KEYS[roles[0]])
        if roles == ["struct"]:
            return self.read_struct(table)
        is_value = roles == ["value"]
        return self.add(
            self.read_value(table) if is_value else self.read_buffer(table, *roles), table
        )

    def read_symbol(self, table: Table, name: str) -> Layout:
        """A symbol holds its numbers itself, unless it is a pointer to a buffer or a struct."""
        if any(role in table.values for role in KEYS if role != "value"):
            return self.read(table)
        has_value = "value" in table.values
        table.allow(
            [*KEYS["value"], "length"] if has_value else ["type", "length", "value", *ORIGINS]
        )
        element = read_element(table, self.parameters)
        length = read_length(table)
        if has_value:
            given = table.values["value"]
            rows = len(given) // len(element.fields) if type(given) is list else 1
            return self.add(self.read_value(table, length or rows or 1), table)
        value = Argument("value", name, element)
        read_contents(table, value)
        value.length = length or (value.array.rows if value.array else 1)
        return self.add(value, table)

    def find_buffer(self, table: Table, name: str) -> Layout:
        """A set-up kernel's argument that names a buffer which was declared before."""
        names = [each.name if each.role != "value" else "" for each in self.arguments]
        position = names.index(table.one_of("arguments", name, [*filter(None, names)]))
        if names.count(name) > 1:
            table.fail(f"several buffers are named `{name}`", "Give each a name of its own.")
        return self.layout_of(position, table.title)
