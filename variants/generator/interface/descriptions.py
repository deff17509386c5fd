"""Writes declared types as the TOML that would describe them, with what is unknown marked."""

import json
import re
from itertools import groupby, islice

from element import MAX_FIELDS, aligned, is_float, name_of, size_of
from settings import UNFILLED

from interface.debug_info import Type, offset_of

TODO = json.dumps(UNFILLED)
COUNT_NAME = re.compile(r"n|count|size|len|length|(n|num)_?(el\w*|items)", re.IGNORECASE)


def alignment_of(declared: Type) -> int:
    """As `type` lays it out, which knows nothing of alignas."""
    return max(size_of(leaf.type.scalar or "u1") for leaf in islice(declared.leaves(), MAX_FIELDS))


def draft_type(declared: Type) -> str | None:
    """The value of `type`; None where that cannot describe it."""
    leaves = list(islice(declared.leaves(), MAX_FIELDS + 1))
    if len(leaves) > MAX_FIELDS or any(not x.type.scalar or x.type.is_pointer for x in leaves):
        return None
    names: list[str] = []
    end = 0
    for leaf in leaves:
        if leaf.offset != aligned(end, leaf.type.size):
            names += ["uint8_t"] * (leaf.offset - end)
        names.append("bool" if leaf.type.entry.name == "bool" else name_of(leaf.type.scalar))
        end = leaf.offset + leaf.type.size
    if declared.size != aligned(end, alignment_of(declared)):
        names += ["uint8_t"] * (declared.size - end)
    runs = [(name, len(list(run))) for name, run in groupby(names)]
    members = [name if count == 1 else f"{name}[{count}]" for name, count in runs]
    return json.dumps(members if members[1:] else members[0])


def draft_buffer(name: str, element: Type) -> str:
    kind = draft_type(element) if element.size else TODO
    if kind is None or "curandState" in str(element):
        return f"scratch = {json.dumps(name)}, bytes = {element.size}"
    # Random integers may be indices, so only the user knows their range.
    is_real = all(is_float(leaf.type.scalar or "u1") for leaf in element.leaves())
    contents = f"type = {kind}, uniform = {'[0, 1]' if is_real else TODO}"
    if element.is_const:
        return f"input = {json.dumps(name)}, {contents}"
    return f'inout = {json.dumps(name)}, {contents}, reference = "baseline"'


def draft_struct(declared: Type) -> str:
    members = []
    end, widest = 0, 1
    parts = [(m.name, offset_of(m), Type.of(m)) for m in declared.members] or [
        (leaf.path.strip("[]"), leaf.offset, leaf.type)
        for leaf in islice(declared.leaves(), MAX_FIELDS)
    ]
    for name, offset, member in parts:
        placed = "" if offset == aligned(end, alignment_of(member)) else f", offset = {offset}"
        members.append(f"    {{ {draft_keys(name, member)}{placed} }}, # {member} {name}\n")
        end, widest = offset + member.size, max(widest, alignment_of(member))
    padded = "" if declared.size == aligned(end, widest) else f", bytes = {declared.size}"
    return f"struct = [\n{''.join(members)}  ]{padded}"


def draft_keys(name: str, declared: Type) -> str:
    if declared.is_pointer:
        return draft_buffer(name, declared.inner)
    kind = draft_type(declared)
    if kind is None and (declared.members or declared.is_array):
        return draft_struct(declared)
    is_count = declared.scalar[:1] in ("i", "u") and COUNT_NAME.fullmatch(name)
    value = '"elements"' if is_count else TODO
    return f"""value = {value}, type = {kind or f'"uint8_t[{declared.size}]"'}"""


def draft_symbol(name: str, declared: Type | None) -> str:
    keys = f"type = {TODO}, value = {TODO}"
    if declared and declared.is_array and (kind := draft_type(declared.inner)):
        keys = f"type = {kind}, length = {declared.count}, value = {TODO}"
    elif declared and (kind := draft_type(declared)):
        keys = f"type = {kind}, value = {TODO}"
    elif declared:
        keys = draft_keys(name, declared)
    return f"{{ symbol = {json.dumps(name)}, {keys} }}"
