"""Turns a workload's plain CUDA files into the translation units of one variant."""

from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from arguments import Layout
from flags import header_folders
from matrix import Variant
from rewriter import kernels, separation
from rewriter.bodies import Body, bodies_of
from rewriter.callees import Callee, callees_in, definitions_in, matching
from rewriter.declarations import Scope
from rewriter.edits import Edit, unchanged, written_out
from rewriter.files import load_file, reached_headers
from rewriter.forwarding import forwarded
from rewriter.paste import pasted
from rewriter.preprocessor import Compiler, NotPreprocessed, read_program
from rewriter.program import Program, UnsupportedSource
from rewriter.qualifiers import marked
from rewriter.syntax import fill, parts, render
from settings import ExperimentError, suggest
from workload import Dataset, Sources

import cpu


@dataclass(frozen=True)
class Launcher:
    """How the harness starts the kernel."""

    entry: str
    dataset: Dataset

    @property
    def kernels(self) -> dict[str, tuple[str, list[Layout]]]:
        """The timed kernel and the set-up kernels, by the function that runs each on the CPU."""
        setups = enumerate(self.dataset.setups)
        return {
            "callcost_launch": (self.entry, self.dataset.parameters),
            **{f"callcost_launch_setup_{n}": (each.kernel, each.parameters) for n, each in setups},
        }


@dataclass
class Unit:
    roots: tuple[Path, ...]  # the files that it is made of, in order
    home: Path | None = None  # the callee file whose functions only this unit defines
    copies: set[Path] = field(default_factory=set)  # those roots that another unit has too


def include_folders(sources: Sources, *files: Path) -> list[Path]:
    """For the #include lines that the generator does not resolve: in headers, or by macro."""
    return list(dict.fromkeys([*sources.include, *(file.parent for file in files)]))


def compiler_of(variant: Variant, environment: dict[str, str]) -> Compiler:
    sources = variant.sources
    own = include_folders(sources, sources.kernel, *sources.callees)
    is_linked = variant.boundary_spec.link != "none"
    nvcc_flags = (f"-arch={variant.arch}", *(["-rdc=true"] if is_linked else []))
    return Compiler(
        nvcc=variant.nvcc,
        target=variant.target,
        flags=variant.flags if variant.target == "cpu" else nvcc_flags + variant.flags,
        macros=tuple(variant.parameters.items()),
        folders=header_folders(variant.flags, own, environment),
        environment=tuple(environment.items()),
        prelude=cpu.HEADERS / "cuda_on_cpu.hpp" if variant.target == "cpu" else None,
    )


@cache
def roots_of(sources: Sources, folders: tuple[Path, ...]) -> dict[Path, Path]:
    """For each callee file, the file compiled to get it: itself, or one that includes it."""
    files = list(dict.fromkeys([sources.kernel, *sources.callees]))
    roots = [sources.kernel]
    for path in files[1:]:
        including = [each for each in files if path in reached_headers(each, folders)]
        if all(each in reached_headers(path, folders) and each not in roots for each in including):
            roots.append(path)
    return {
        path: next(root for root in roots if path == root or path in reached_headers(root, folders))
        for path in sources.callees
    }


class Rewriter:
    def __init__(self, variant: Variant, environment: dict[str, str]) -> None:
        self.variant = variant
        self.spec = variant.boundary_spec
        self.sources = variant.sources
        self.compiler = compiler_of(variant, environment)
        self.roots = roots_of(self.sources, self.compiler.folders)
        # As in a unity build, a callee that the kernel's file does not include goes before it.
        before = [root for root in self.roots.values() if root != self.sources.kernel]
        self.whole = Unit((*dict.fromkeys(before), self.sources.kernel))
        # A control inlines the callee, and makes the boundary's kind of call to an empty function.
        self.is_separate = self.spec.placement == "own-unit" and not self.spec.control
        self.is_pasted = self.spec.call == "pasted" and not self.spec.control
        self.is_routed = bool(self.spec.control) or self.spec.call not in ("direct", "pasted")
        self.qualifier = parts("boundaries/direct.cu.j2").qualifier(
            self.spec.qualifier, variant.target
        )

    def program(self, unit: Unit) -> Program:
        for root in unit.roots:
            load_file(root)  # unlike a header, it is refused if it cannot be read
        return read_program(unit.roots, self.compiler)

    def full_names(self, units: list[Unit]) -> tuple[Scope, ...]:
        defined = {
            name for u in units for name in definitions_in(self.program(u), self.sources.callees)
        }
        found = []
        for function in self.sources.functions:
            if not (same := matching(function, sorted(defined))):
                known = {name[-1] if "::" not in function else "::".join(name) for name in defined}
                raise ExperimentError(
                    f"`functions` names `{function}`, which is not defined in "
                    f"{' or '.join(map(str, self.sources.callees))}.\n"
                    + suggest(function, sorted(known))
                )
            found += same
        return tuple(dict.fromkeys(found))

    def check(self, entry: str) -> str:
        """Refuses a mistake that no boundary could build. Gives the kernel's name for the CPU."""
        try:
            self.full_names([self.whole])
        except NotPreprocessed:
            return entry  # each row will have the compiler's own words
        except UnsupportedSource as error:
            raise ExperimentError(f"{error.path}:{error.line}: {error}.\nCorrect that.") from None
        try:
            # In a CPU's code, nothing marks a function as a kernel.
            return self.kernel_name(self.whole, entry) if self.variant.target == "cpu" else entry
        except UnsupportedSource:
            return entry

    def kernel_name(self, unit: Unit, entry: str) -> str:
        return kernels.kernel_name(self.program(unit), self.sources.kernel, entry)

    def layout(self) -> dict[str, Unit]:
        if not self.is_separate:
            return {"kernel": self.whole}
        units = {"kernel": Unit((self.sources.kernel,))}
        for number, (path, root) in enumerate(self.roots.items(), start=1):
            is_copy = root != path or root == self.sources.kernel
            name = "callee" if len(self.roots) == 1 else f"callee{number}"
            units[name] = Unit((root,), path, {root} if is_copy else set())
        return units

    def add_callers(self, unit: Unit, names: tuple[Scope, ...]) -> None:
        """A template's unit learns from a copy of the kernel's file which instances it needs."""
        kernel, program = self.sources.kernel, self.program(unit)
        if kernel not in unit.roots and any(
            unit.home in callee.definitions.values()
            and separation.needs_its_callers(program, callee)
            for callee in callees_in(program, names, self.sources.callees)
        ):
            unit.roots += (kernel,)
            unit.copies.add(kernel)

    def route(self, unit: Unit) -> Any:
        """The template of the way in which a forwarder reaches the callee."""
        template = f"boundaries/{'other_unit' if self.is_separate else self.spec.call}.cu.j2"
        return parts(
            "controls/sealed.cu.j2" if self.spec.control else template,
            boundary_spec=self.spec,
            target=self.variant.target,
            qualifier=self.qualifier,
            is_home=unit.home is not None,
        )

    def is_forwarded(self, callee: Callee) -> bool:
        return separation.needs_its_body(callee) if self.is_separate else self.is_routed

    def edits(self, unit: Unit, callees: list[Callee], copied: set[Path]) -> list[Edit]:
        program, target = self.program(unit), self.variant.target
        edits = []
        if self.is_pasted:
            edits += pasted(program, callees)
        else:
            for callee in callees:
                if self.is_forwarded(callee):
                    edits += forwarded(callee, self.route(unit))
                elif self.is_separate:
                    edits += separation.separated(callee, unit.home, self.qualifier)
                else:
                    edits += marked(callee, self.qualifier)
        if copied:
            edits += separation.shared(program, copied, callees, target)
            edits += separation.copied(program, unit.copies, callees)
        if self.variant.launch_bounds and not unit.home:
            edits += kernels.bounded(program, self.variant.launch_bounds)
        return edits + (kernels.for_host_compiler(program) if target == "cpu" else [])

    def endings(self, unit: Unit, launch: Launcher) -> list[str]:
        """The text that follows the user's kernel file, in the kernel's unit."""
        if self.variant.target != "cpu":
            return []
        launches = [
            (function, self.kernel_name(unit, kernel), [layout.size for layout in layouts])
            for function, (kernel, layouts) in launch.kernels.items()
        ]
        return [fill("launch.cu.j2", headers=cpu.HEADERS, launches=launches)]

    def support(self, unit: Unit, callees: list[Callee]) -> str:
        """The text that goes before the user's files."""
        if self.is_pasted:
            return str(parts("boundaries/pasted.cu.j2"))
        routed = [(c, f) for c in callees if self.is_forwarded(c) for f in c.definitions]
        has_members = any(callee.prototype_of(f).declaration.owner for callee, f in routed)
        return parts("forwarder.cu.j2").support(self.route(unit), has_members) if routed else ""

    def text(self, name: str, **values: Any) -> str:
        given = {"support": "", "instances": [], "endings": []} | values
        given |= {"variant": self.variant, "cpu_headers": cpu.HEADERS}
        return render("unit.cu.j2", f"{name}.cu", **given)

    def rewritten(self, launch: Launcher) -> tuple[dict[str, str], list[Body]]:
        units = self.layout()
        names = self.full_names(list(units.values()))
        for unit in units.values():
            self.add_callers(unit, names)
        copied = {root for unit in units.values() for root in unit.copies}
        texts, bodies = {}, []
        for name, unit in units.items():
            program = self.program(unit)
            callees = callees_in(program, names, self.sources.callees)
            templates = [kernel for kernel, _ in launch.kernels.values() if "<" in kernel]
            texts[name] = self.text(
                name,
                support=self.support(unit, callees),
                sections=written_out(program, self.edits(unit, callees, copied)),
                instances=templates if self.sources.kernel in unit.roots else [],
                endings=self.endings(unit, launch) if name == "kernel" else [],
            )
            bodies += bodies_of(callees)
        return texts, list(dict.fromkeys(bodies))

    def recipe(self, launch: Launcher) -> dict[str, Any]:
        """The units' texts by name, and where the callees' bodies are in the user's files."""
        place = {"path": self.sources.kernel, "line": 1}
        sections = ""
        try:
            units, bodies = self.rewritten(launch)
            return {"units": units, "bodies": list(map(asdict, bodies))}
        except NotPreprocessed as error:
            # The files go first, so that the build fails with the compiler's own words.
            files = [(load_file(p), unchanged(p, self.compiler.folders)) for p in self.whole.roots]
            sections = self.text("kernel", sections=files)
            cause = f"it cannot be preprocessed: {error.gist}"
        except UnsupportedSource as error:
            place, cause = {"path": error.path, "line": error.line}, str(error)
        except ExperimentError as error:  # this variant's macros may hide a function
            cause = str(error).partition(".\n")[0]
        failing = fill("unsupported.cu.j2", **place, cause=cause, boundary=self.variant.boundary)
        return {"units": {"kernel": sections + failing}, "bodies": []}
