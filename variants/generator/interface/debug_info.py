"""The types and functions in a cubin's debug information, from readelf's listing of it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from element import POINTER

ENTRY = re.compile(r" <(\d+)><([0-9a-f]+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)")
ATTRIBUTE = re.compile(r" +<[0-9a-f]+> +DW_AT_(\w+) *: (?:\(\w+\) )?(.*)")
TRANSPARENT = ("typedef", "const_type", "volatile_type", "restrict_type")
SHORT_FLOATS = {"__half": "f2", "__nv_bfloat16": "b2"}
# By DWARF's number for the encoding.
KINDS = {2: "u", 4: "f", 5: "i", 6: "i", 7: "u", 8: "u"}
CONSTANT_MEMORY = 4
GLOBAL_MEMORY = 5


@dataclass(eq=False)
class Entry:
    tag: str
    unit: dict[int, "Entry"] = field(repr=False)  # every entry, by its offset
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Entry"] = field(default_factory=list, repr=False)

    @property
    def name(self) -> str:
        return self.attributes.get("name", "")

    @property
    def symbol(self) -> str:
        return self.attributes.get("MIPS_linkage_name", self.name)

    def number(self, attribute: str) -> int:
        return int(self.attributes.get(attribute, "0").split()[0], 0)

    def follow(self, attribute: str) -> "Entry":
        """An attribute that is absent stands for void."""
        offset = re.match(r"<(\w+)>", self.attributes.get(attribute, "<-1>"))
        return self.unit.get(int(offset[1], 0) if offset else -1, Entry("void", self.unit))

    def each(self, tag: str) -> list["Entry"]:
        return [child for child in self.children if child.tag == tag]

    def descendants(self) -> Iterator["Entry"]:
        for child in self.children:
            yield child
            yield from child.descendants()


@dataclass(frozen=True)
class Leaf:
    """A number or a pointer within a type. A union or a bit field is one with no `scalar`."""

    path: str
    offset: int
    type: "Type"


class Type:
    def __init__(self, entry: Entry) -> None:
        self.is_const = False
        self.alias = ""
        while entry.tag in TRANSPARENT:
            self.is_const |= entry.tag == "const_type"
            self.alias = self.alias or entry.name
            entry = entry.follow("type")
        self.entry = entry
        self.is_array = entry.tag == "array_type"
        self.is_pointer = entry.tag in ("pointer_type", "reference_type")

    @staticmethod
    def of(declared: Entry) -> "Type":
        return Type(declared.follow("type"))

    @property
    def inner(self) -> "Type":
        """What a pointer points at, or what an array holds."""
        return Type.of(self.entry)

    @property
    def count(self) -> int:
        return math.prod(
            each.number("count") if "count" in each.attributes else each.number("upper_bound") + 1
            for each in self.entry.each("subrange_type")
        )

    @property
    def size(self) -> int:
        if self.is_array:
            return self.count * self.inner.size
        return 8 if self.is_pointer else self.entry.number("byte_size")

    @property
    def scalar(self) -> str:
        if self.is_pointer:
            return POINTER
        kind = "i" if self.entry.tag == "enumeration_type" else ""
        kind = kind or KINDS.get(self.entry.number("encoding"), "")
        is_number = kind and self.size in (1, 2, 4, 8)
        return f"{kind}{self.size}" if is_number else SHORT_FLOATS.get(self.entry.name, "")

    @property
    def members(self) -> list[Entry]:
        members = self.entry.each("member")
        is_plain = not any("bit_size" in member.attributes for member in members)
        return members if is_plain and self.entry.tag != "union_type" and not self.scalar else []

    def __str__(self) -> str:
        if self.is_array:
            return f"{self.inner}[{self.count}]"
        if self.is_pointer:
            return f"{self.inner}*"
        return "const " * self.is_const + (self.entry.name or self.alias or "void")

    def leaves(self, path: str = "", offset: int = 0) -> Iterator[Leaf]:
        if self.is_array:
            inner = self.inner
            for index in range(self.count):
                yield from inner.leaves(f"{path}[{index}]", offset + index * inner.size)
        elif members := self.members:
            for member in members:
                # nvcc lists a base class as a member.
                name = "" if member.name.startswith("__b_") else f".{member.name}"
                yield from Type.of(member).leaves(path + name, offset + offset_of(member))
        else:
            yield Leaf(path, offset, self)


def offset_of(member: Entry) -> int:
    """readelf ends a location with its number, as in "(DW_OP_plus_uconst: 16)"."""
    return int(re.findall(r"\d+", member.attributes.get("data_member_location", "0"))[-1])


def parse_debug_info(listing: str) -> list[Entry]:
    unit: dict[int, Entry] = {}
    parents: list[Entry] = []
    for line in listing.splitlines():
        if attribute := ATTRIBUTE.match(line):
            parents[-1].attributes[attribute[1]] = attribute[2]
        elif opening := ENTRY.match(line):
            entry = unit[int(opening[2], 16)] = Entry(opening[3], unit)
            parents[int(opening[1]) :] = [entry]
            if len(parents) > 1:
                parents[-2].children.append(entry)
    return list(unit.values())
