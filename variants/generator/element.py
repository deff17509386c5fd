"""The layout of one element of a buffer, or of one argument passed by value."""

import re
import struct
from dataclasses import dataclass

from settings import Table

MAX_FIELDS = 1024
# Each C type as NumPy spells it: float, signed or unsigned, then its bytes.
SCALARS = {
    "float": "f4",
    "double": "f8",
    "int": "i4",
    "unsigned": "u4",
    "size_t": "u8",
    "bool": "u1",
    **{f"int{bits}_t": f"i{bits // 8}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": f"u{bits // 8}" for bits in (8, 16, 32, 64)},
}
# The same, as the struct module spells them.
PACKING = {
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


@dataclass(frozen=True)
class Field:
    scalar: str
    offset: int


@dataclass(frozen=True)
class Element:
    fields: tuple[Field, ...]
    size: int

    @staticmethod
    def of(scalars: list[str]) -> "Element":
        """Laid out as C lays out a struct: each member aligned to its own size."""
        fields = []
        end = 0
        for scalar in scalars:
            size = int(scalar[1])
            end += -end % size
            fields.append(Field(scalar, end))
            end += size
        return Element(tuple(fields), end + -end % max(int(scalar[1]) for scalar in scalars))

    def pack(self, table: Table, values: list[float]) -> bytes:
        if len(values) != len(self.fields):
            table.fail(
                f"`value` has {len(values)} numbers, and `type` has {len(self.fields)}",
                "Give one number for each member.",
            )
        packed = bytearray(self.size)
        for field, value in zip(self.fields, values, strict=True):
            try:
                struct.pack_into("<" + PACKING[field.scalar], packed, field.offset, value)
            except (struct.error, OverflowError):
                table.fail(f"{value} does not fit its `type`", "Use a type that can hold it.")
        return bytes(packed)


def read_element(table: Table, parameters: dict[str, str]) -> Element:
    """`type` is "float", "float[3]", or a struct's members: ["float[3]", "int"]."""
    scalars: list[str] = []
    for member in table.each("type", str) or [table.need("type", str)]:
        spelled = re.sub(r"\w+", lambda word: parameters.get(word[0], word[0]), member)
        parts = re.fullmatch(r"\s*([^[]*?)\s*(?:\[\s*(\d{1,9})\s*\])?\s*", spelled)
        if not parts:
            table.fail(f"`type` has `{member}`", 'Write "float", "float[3]" or a list of those.')
        if vector := re.fullmatch(
            r"(float|double|int)([234])|(?:__)?(half|\w*b?float16)", parts[1]
        ):
            remedy = (
                f"Write {vector[1]}[{vector[2]}]." if vector[1] else "Pass its bits as uint16_t."
            )
            table.fail(f"`type` has `{member}`, which is not a plain C type", remedy)
        count = table.within("type", int(parts[2] or 1), 1, MAX_FIELDS - len(scalars))
        scalars += [SCALARS[table.one_of("type", parts[1], SCALARS)]] * count
    return Element.of(scalars)
