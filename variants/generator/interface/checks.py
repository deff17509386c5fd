"""Checks a workload's arguments, symbols and set-up kernels against what its code declares."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NoReturn

from arguments import Argument, Layout, Member
from element import MAX_FIELDS, POINTER, is_float, name_of, size_of
from matrix import Toolchain, Variant, expand
from plan import job_limit
from rewriter.preprocessor import NotPreprocessed
from rewriter.program import UnsupportedSource
from settings import Table, suggest
from units import Launcher, Rewriter
from workload import Dataset, read_dataset, read_workloads

from interface.debug_info import Leaf, Type
from interface.descriptions import draft_symbol
from interface.probe import ANY_ARCHITECTURE, Interface, Probe, read_interface, unset_variables

MOST_LEAVES = 64 * MAX_FIELDS


def leaves_of(declared: Type, name: str) -> dict[int, Leaf]:
    return {leaf.offset: leaf for leaf in islice(declared.leaves(name), MOST_LEAVES)}


def can_stand_for(given: str, declared: str) -> bool:
    """Signs are not compared, and a 16-bit integer may carry the bits of a half."""
    if is_float(given):
        return given == declared
    return size_of(given) == size_of(declared) and declared not in ("f4", "f8")


@dataclass(frozen=True)
class Checker:
    workload: Table
    dataset: Dataset
    interface: Interface

    def fail(self, title: str, cause: str, remedy: str) -> NoReturn:
        replace(self.workload, title=title).fail(cause, remedy)

    def check_numbers(
        self, title: str, given: Argument, leaves: dict[int, Leaf], start: int, period: int
    ) -> None:
        for field in given.element.fields:
            leaf = leaves.get((start + field.offset) % period)
            # Single bytes may spell out a struct's padding, or all of it.
            is_raw = size_of(field.scalar) == 1 and len(leaves) > 1
            if (
                leaf
                and leaf.type.scalar
                and not is_raw
                and not can_stand_for(field.scalar, leaf.type.scalar)
            ):
                self.fail(
                    title,
                    f"`type` has {name_of(field.scalar)} where {leaf.path} is {leaf.type}",
                    "Correct `type`, or the order of the list.",
                )

    def check_buffer(self, title: str, buffer: Argument, pointer: Leaf) -> None:
        element, size = pointer.type.inner, buffer.element.size
        if buffer.is_checked and element.is_const:
            cause = (
                f"{pointer.path} is {pointer.type}, so the kernel cannot write this {buffer.role}"
            )
            self.fail(title, cause, "Make it an input, or correct the order of the list.")
        if element.size <= 1:  # void* and char* may point at anything
            return
        is_scratch = buffer.role == "scratch"
        if size % element.size and (is_scratch or (element.size % size and element.members)):
            self.fail(
                title,
                f"`{'bytes' if is_scratch else 'type'}` makes an element of {size} bytes, and "
                f"{pointer.path} points at {element}, which has {element.size}",
                "Correct it, with any padding.",
            )
        # A function or a file supplies a struct's bytes, whatever `type` calls them.
        if buffer.is_checked or not element.members or not (buffer.function or buffer.array):
            self.check_numbers(
                title, buffer, leaves_of(element, f"{pointer.path}[i]"), 0, element.size
            )

    def check_member(
        self, member: Member, leaves: dict[int, Leaf], layout: Layout, period: int
    ) -> None:
        given = self.dataset.arguments[member.argument]
        before = leaves[max(offset for offset in leaves if offset <= member.offset)]
        if not before.type.scalar and before.offset + before.type.size > member.offset:
            return  # within a union
        if before.offset != member.offset:
            later = [leaf for leaf in leaves.values() if leaf.offset > member.offset]
            cause = f"it would lie at byte {member.offset}, where the struct has no member"
            remedy = (
                f"For {later[0].path}, add `offset = {later[0].offset}`." if later else "Drop it."
            )
            self.fail(member.title, cause, remedy)
        is_null = given.role == "value" and given.element.fields[0].scalar == POINTER
        is_alone = layout.is_struct or len(leaves) == 1
        if is_alone and before.type.is_pointer != (given.role != "value" or is_null):
            remedy = (
                'Make it a buffer, or null: { value = 0, type = "pointer" }.'
                if before.type.is_pointer
                else "Make it a `value`, or correct the order of the list."
            )
            cause = f"{before.path} is {before.type}, so it cannot be given as `{given.role}`"
            self.fail(member.title, cause, remedy)
        if given.role == "value":
            self.check_numbers(member.title, given, leaves, member.offset, period)
        elif before.type.is_pointer:
            self.check_buffer(member.title, given, before)

    def check_layout(
        self, layout: Layout, name: str, declared: Type, may_be_shorter: bool = False
    ) -> None:
        leaves = leaves_of(declared, name)
        for member in layout.members:
            if 0 in leaves and member.offset < declared.size:
                self.check_member(member, leaves, layout, declared.size)
        if layout.size > declared.size or (layout.size < declared.size and not may_be_shorter):
            remedy = "Correct its `type`" + (" or its `length`." if declared.is_array else ".")
            if layout.is_struct:
                remedy = (
                    f"List every member. If the rest is padding, add `bytes = {declared.size}`."
                )
            elif any(leaf.type.is_pointer for leaf in leaves.values()):
                remedy = "Describe it as a `struct`."
            cause = (
                f"it has {layout.size} bytes, and {name} is {declared}, which has {declared.size}"
            )
            self.fail(layout.title, cause, remedy)

    def check_kernel(self, title: str, key: str, wanted: str, layouts: list[Layout]) -> None:
        symbols = self.interface.kernels_named(wanted)
        names = [self.interface.names[symbol] for symbol in symbols or self.interface.kernels]
        if not names:
            remedy = 'Define a __global__ function. Name a template in full: entry = "k<float>".'
            self.fail(title, "the kernel's file has no kernel", remedy)
        if not symbols:
            self.fail(
                title, f"`{key}` names `{wanted}`, which is no kernel", suggest(wanted, names)
            )
        if len(symbols) > 1:
            self.fail(title, f"the kernels are {', '.join(names)}", f"Name one as `{key}`.")
        if not (kernel := self.interface.functions.get(symbols[0])):
            return
        parameters = kernel.parameters
        if len(parameters) != len(layouts):
            listed = ", ".join(f"{declared} {name}".strip() for name, declared in parameters)
            self.fail(
                title,
                f"the kernel is {kernel.name}({listed}), and `arguments` has {len(layouts)}",
                "List one argument for each parameter, in order.",
            )
        for number, (layout, (name, declared)) in enumerate(
            zip(layouts, parameters, strict=True), 1
        ):
            self.check_layout(layout, name or f"parameter {number}", declared)

    def check(self, entry: str) -> None:
        self.check_kernel(self.workload.title, "entry", entry, self.dataset.parameters)
        for setup in self.dataset.setups:
            self.check_kernel(setup.title, "kernel", setup.kernel, setup.parameters)
        variables = self.interface.variables
        for symbol in self.dataset.symbols:
            title = symbol.layout.title
            if symbol.name not in variables:
                cause = f"the code has no __constant__ or __device__ variable `{symbol.name}`"
                known = [name for name in variables if not name.startswith(("__", "vtable"))]
                self.fail(title, cause, suggest(symbol.name, known))
            declared = variables[symbol.name]
            if declared.is_const or (declared.is_array and declared.inner.is_const):
                cause = f"{symbol.name} is const, so the compiler may use its initialiser instead"
                self.fail(title, cause, "Leave it out of `symbols`, or take the const off.")
            self.check_layout(symbol.layout, symbol.name, declared, declared.is_array)


def check_symbols_are_set(
    workload: Table, launcher: Launcher, probe: Probe, interface: Interface
) -> None:
    unset = unset_variables(probe, [kernel for kernel, _ in launcher.kernels.values()])
    for symbol in launcher.dataset.symbols:
        unset.pop(symbol.name, None)
    if unset:
        lines = "".join(
            f"  {draft_symbol(each, interface.variables.get(each))},\n" for each in unset
        )
        workload.fail(
            f"the kernel reads {', '.join(f'{unset[name]} {name}' for name in unset)}, which "
            "nothing sets, so it would be timed with zeros",
            f"Add what your program sets:\nsymbols = [\n{lines}]",
        )


def check_baseline(variant: Variant, workload: Table, environment: dict[str, str]) -> None:
    """Code that does not compile passes here, since each variant's row will give the error."""
    dataset = read_dataset(workload, variant.parameters, variant.target)
    launcher = Launcher(workload.get("entry", str, ""), dataset)
    rewriter = Rewriter(variant, environment)
    units = rewriter.recipe(launcher)["units"]
    probe = Probe(units, rewriter.whole.roots, rewriter.compiler, variant.arch)
    interface = Interface()
    with suppress(NotPreprocessed):  # it may yet compile without -G
        interface = read_interface(probe)
        Checker(workload, dataset, interface).check(launcher.entry)
        zeros = {interface.names[s] for s, each in interface.definitions.items() if each.is_zero}
        if zeros <= {symbol.name for symbol in dataset.symbols}:
            return
    with suppress(NotPreprocessed, UnsupportedSource):
        check_symbols_are_set(workload, launcher, probe, interface)


def check_groups(experiment: Path, toolchain: Toolchain, groups: list[str]) -> None:
    workloads = read_workloads(experiment)
    if toolchain.target == "cpu":
        toolchain = replace(toolchain, target="cuda", architectures=[ANY_ARCHITECTURE])
    variants = expand(workloads, toolchain)
    with ThreadPoolExecutor(job_limit()) as pool:
        checks = [
            pool.submit(check_baseline, each, workloads[each.workload], toolchain.environment)
            for each in variants
            if each.name == each.baseline and each.group in groups
        ]
    for check in checks:
        check.result()
