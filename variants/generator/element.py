"""The layout of one element of a buffer, or of one argument passed by value."""

import dataclasses
import re
import struct
from dataclasses import dataclass

from settings import Table

MAX_FIELDS = 1024
POINTER = "p8"
# Each C type as NumPy spells it: float, signed or unsigned, then its bytes. b2 is bfloat16. The
# first name of each is the one that callcost writes.
SCALARS = {
    "float": "f4",
    "double": "f8",
    "half": "f2",
    "bfloat16": "b2",
    "int": "i4",
    "unsigned": "u4",
    **{f"int{bits}_t": f"i{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": f"u{bits // 8}" for bits in (8, 16, 32, 64)},
    "size_t": "u8",
    "ptrdiff_t": "i8",
    "bool": "u1",
    "pointer": POINTER,
}
OTHER_SPELLINGS = {
    **dict.fromkeys(("__half", "float16"), "half"),
    **dict.fromkeys(("__nv_bfloat16", "nv_bfloat16", "bf16"), "bfloat16"),
    **dict.fromkeys(("unsigned int", "uint"), "unsigned"),
    **dict.fromkeys(("char", "signed char"), "int8_t"),
    **dict.fromkeys(("unsigned char", "uchar"), "uint8_t"),
    "short": "int16_t",
    **dict.fromkeys(("unsigned short", "ushort"), "uint16_t"),
    **dict.fromkeys(("long", "long long", "longlong"), "int64_t"),
    **dict.fromkeys(("unsigned long", "unsigned long long", "ulong", "ulonglong"), "uint64_t"),
}
# The scalars as the struct module spells them.
PACKING = {
    "f2": "e",
    "f4": "f",
    "f8": "d",
    "i1": "b",
    "i2": "h",
    "i4": "i",
    "i8": "q",
    "u1": "B",
    "u2": "H",
    "u4": "I",
    "u8": "Q",
}


def is_float(scalar: str) -> bool:
    return scalar[0] in "fb"


def size_of(scalar: str) -> int:
    return int(scalar[1])


def name_of(scalar: str) -> str:
    return next(name for name in SCALARS if SCALARS[name] == scalar)


def aligned(offset: int, alignment: int) -> int:
    return offset + -offset % alignment


def pack_scalar(scalar: str, value: float) -> bytes:
    if scalar == "b2":
        bits = int.from_bytes(struct.pack("<f", value), "little")
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).to_bytes(2, "little")
    return struct.pack("<" + PACKING.get(scalar, "Q"), value)


@dataclass(frozen=True)
class Field:
    scalar: str
    offset: int


@dataclass(frozen=True)
class Element:
    fields: tuple[Field, ...]
    size: int
    alignment: int = dataclasses.field(default=1, compare=False)

    def pack(self, table: Table, values: list[float], key: str = "value") -> bytes:
        if len(values) != len(self.fields):
            table.fail(
                f"`{key}` has {len(values)} numbers, and `type` has {len(self.fields)}",
                "Give one number for each member.",
            )
        packed = bytearray(self.size)
        for field, value in zip(self.fields, values, strict=True):
            if field.scalar == POINTER and value != 0:
                table.fail(f"a pointer has {value}", "Give 0 for null, or make it a buffer.")
            try:
                number = pack_scalar(field.scalar, value)
            except (struct.error, OverflowError):
                table.fail(f"{value} does not fit its `type`", "Use a type that can hold it.")
            packed[field.offset : field.offset + len(number)] = number
        return bytes(packed)


def read_scalar(table: Table, name: str) -> tuple[str, int]:
    """The scalar, and how many of them: more than one in CUDA's vectors, such as float4."""
    for stem, lanes in [(name, 1), *((name.removesuffix(str(n)), n) for n in (2, 3, 4))]:
        if scalar := SCALARS.get(OTHER_SPELLINGS.get(stem, stem)):
            return scalar, lanes
    return SCALARS[table.one_of("type", name, SCALARS)], 1


def read_element(table: Table, parameters: dict[str, str]) -> Element:
    """`type` is "float", "float[3]", or a struct's members, which are laid out as C does it."""
    fields: list[Field] = []
    end, widest = 0, 1
    for member in table.each("type", str) or [table.need("type", str)]:
        spelled = re.sub(r"\w+", lambda word: parameters.get(word[0], word[0]), member)
        parts = re.fullmatch(r"\s*([^[]*?)\s*(?:\[\s*(\d{1,9})\s*\])?\s*", spelled)
        if not parts:
            table.fail(f"`type` has `{member}`", 'Write "float", "float[3]" or a list of those.')
        scalar, lanes = read_scalar(table, parts[1])
        count = table.within("type", int(parts[2] or 1) * lanes, 1, MAX_FIELDS - len(fields))
        size = size_of(scalar)
        alignment = size if lanes == 3 else min(size * lanes, 16)
        end, widest = aligned(end, alignment), max(widest, alignment)
        fields += [Field(scalar, end + index * size) for index in range(count)]
        end += count * size
    return Element(tuple(fields), aligned(end, widest), widest)
