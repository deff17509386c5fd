"""Finds where the numbers lie in a .npy file, so that the harness only has to read bytes."""

import ast
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from element import MAX_FIELDS, PACKING, Element, Field
from settings import ExperimentError

MAGIC = b"\x93NUMPY"
MAX_HEADER_BYTES = 65536


@dataclass(frozen=True)
class Array:
    path: str
    offset: int
    rows: int
    element: Element


def refuse(path: Path, cause: str, remedy: str) -> NoReturn:
    raise ExperimentError(f"{path} {cause}.\n{remedy}")


def read_header(path: Path) -> tuple[Any, bool, tuple[int, ...], int]:
    """The dtype's description, whether it is in Fortran order, the shape, and the data's offset."""
    try:
        with path.open("rb") as file:
            opening = file.read(8)
            length = int.from_bytes(file.read(2 if opening[6:7] == b"\x01" else 4), "little")
            if not opening.startswith(MAGIC) or length > MAX_HEADER_BYTES:
                raise ValueError
            encoding = "utf-8" if opening[6:7] == b"\x03" else "latin-1"
            header = ast.literal_eval(file.read(length).decode(encoding))
            shape = tuple(int(size) for size in header["shape"])
            return header["descr"], header["fortran_order"], shape, file.tell()
    except OSError as error:
        refuse(path, f"cannot be read: {error.strerror}", "Check the name.")
    except (ValueError, SyntaxError, KeyError, TypeError, RecursionError, MemoryError):
        refuse(path, "is not a .npy file", "Write it with numpy.save, not savez or tofile.")


def item_fields(path: Path, description: Any) -> tuple[list[Field], int]:
    """The numbers in one array item, and its size. A list describes a structured type."""
    fields: list[Field] = []
    size = 0
    for _, dtype, *shape in description if type(description) is list else [("", description)]:
        scalar = "u1" if dtype == "|b1" else dtype[1:]
        if type(dtype) is str and scalar.startswith("V"):
            size += int(scalar[1:])
            continue
        if type(dtype) is not str or scalar not in PACKING or dtype.startswith(">"):
            refuse(
                path,
                f"holds {dtype}",
                "Save little-endian float16, float32, float64 or integers: array.astype('<f4').",
            )
        for _ in range(min(math.prod(shape[0]) if shape else 1, MAX_FIELDS + 1)):
            fields.append(Field(scalar, size))
            size += int(scalar[1])
    return fields, size


def read_array(path: Path, numbers_per_row: int) -> Array:
    description, fortran_order, shape, offset = read_header(path)
    if fortran_order and len(shape) > 1:
        refuse(path, "is in Fortran order", "Save numpy.ascontiguousarray(array).")
    fields, size = item_fields(path, description)
    items = math.prod(shape)
    if path.stat().st_size < offset + items * size:
        refuse(path, f"is cut short of its shape {shape}", "Save or copy it again.")
    items_per_row, spare = divmod(numbers_per_row, len(fields)) if fields else (0, numbers_per_row)
    # A (3, N) array has as many numbers as an (N, 3) one, and would be read without complaint.
    trailing = {math.prod(shape[start:]) for start in range(len(shape) + 1)}
    flat = len(shape) == 1 and items_per_row and items % items_per_row == 0
    if spare or items < 1 or not (flat or items_per_row in trailing):
        refuse(
            path,
            f"has shape {shape}, which does not make elements of {numbers_per_row} numbers",
            f"Save an array of shape (N, {numbers_per_row}), or correct `type`.",
        )
    row = [
        Field(field.scalar, item * size + field.offset)
        for item in range(items_per_row)
        for field in fields
    ]
    return Array(
        str(path), offset, items // items_per_row, Element(tuple(row), size * items_per_row)
    )
