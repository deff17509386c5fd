"""What changes when the host compiler builds a variant: flags, sizes, and a loop over threads."""

import math
import re
from pathlib import Path

from arguments import DIMENSIONS, MAX_ELEMENTS
from settings import Table
from workload import Dataset, read_dimensions

HEADERS = Path(__file__).resolve().parent.parent / "cpu"
# One core works through these in about a millisecond, and they stay in its caches.
DEFAULT_ELEMENTS = 16_384

SAME_FLAG = r"-[DUI].+|-std=.+"
HOST_FLAGS = {
    "use_fast_math": "-ffast-math",
    "fmad=false": "-ffp-contract=off",
    "fmad=true": "-ffp-contract=fast",
    "G": "-O0",
    "device-debug": "-O0",
}
LONG_FLAGS = {
    "define-macro": "-D",
    "undefine-macro": "-U",
    "include-path": "-I",
    "isystem": "-isystem",
    "system-include": "-isystem",
    "include": "-include",
    "pre-include": "-include",
    "std": "-std=",
}
PASSED_ON = ("Xcompiler", "compiler-options")
TAKES_A_WORD = ("D", "U", "I", "Xptxas", "Xnvlink", "fmad", *LONG_FLAGS, *PASSED_ON)


def host_flags(nvcc_flags: tuple[str, ...]) -> tuple[str, ...]:
    """Those that mean something to the host compiler, in its spelling."""
    flags: list[str] = []
    words = iter(nvcc_flags)
    for word in words:
        name, _, value = word.lstrip("-").partition("=")
        if not value and name in TAKES_A_WORD:
            value = next(words, "")
            word += value if len(word) == 2 else f"={value}"
        if re.fullmatch(SAME_FLAG, word):
            flags.append(word)
        elif name in LONG_FLAGS:
            flags.append(LONG_FLAGS[name] + value)
        elif name in PASSED_ON:
            flags += value.split(",")
        elif word.lstrip("-") in HOST_FLAGS:
            flags.append(HOST_FLAGS[word.lstrip("-")])
    return tuple(flags)


def can_shrink(dataset: Dataset, dimension: int) -> bool:
    """Only where the kernel is told the size, and no file or length was made for the whole."""
    arguments = dataset.arguments
    is_flat = len(dataset.elements) == 1
    names = {DIMENSIONS[dimension], *(["elements"] if is_flat else [])}
    return (
        any(argument.size in names for argument in arguments)
        and not any(a.is_checked and (a.reference_array or a.length) for a in arguments)
        and not any(s.grid and math.prod([*s.grid, *(s.block or [])]) > 1 for s in dataset.setups)
        and (is_flat or not any(a.array and not a.length for a in arguments))
    )


def cpu_elements(workload: Table, dataset: Dataset) -> list[int]:
    if "cpu_elements" in workload.values:
        elements = list(read_dimensions(workload, "cpu_elements", MAX_ELEMENTS))
        has_files = any(argument.arrays and not argument.length for argument in dataset.arguments)
        if has_files and math.prod(elements) > math.prod(dataset.elements):
            workload.fail("`cpu_elements` is more than its files have rows", "Give fewer.")
        return elements
    elements = list(dataset.elements)
    free = [dimension for dimension in range(len(elements)) if can_shrink(dataset, dimension)]
    while math.prod(elements) > DEFAULT_ELEMENTS and any(elements[each] > 1 for each in free):
        elements[max(free, key=lambda each: elements[each])] //= 2
    return elements
