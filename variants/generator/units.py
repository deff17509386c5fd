"""Turns a workload's plain CUDA files into the translation units of one variant."""

import json
import re
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
from cuda_source import Definition, Edit, Source, UnsupportedSource, load_source, parts_of
from matrix import Variant
from paste import paste
from sections import includes_in, line_directive, made_private, own_macros, requalified, section
from settings import ExperimentError, suggest

import cpu

TEMPLATES = Path(__file__).resolve().parents[2] / "templates"


@cache
def environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def fill(template: str, **values: Any) -> str:
    return environment().get_template(template).render(values)


def render(template: str, **values: Any) -> str:
    """`#line HERE` returns from the user's line numbers to the generated file's own."""
    lines = fill(template, **values).split("\n")
    return "\n".join(
        line.replace("HERE", str(number + 1), 1) if line.startswith("#line HERE ") else line
        for number, line in enumerate(lines, start=1)
    )


def short_name(function: str) -> str:
    return re.sub(r"\W+", "_", function).strip("_")


@cache
def reached_headers(path: Path, folders: tuple[Path, ...]) -> set[Path]:
    """The user's files that the headers of this one include, however deeply."""
    waiting = [header for _, header in includes_in(load_source(path), folders)]
    reached: set[Path] = set()
    while waiting:
        with suppress(ExperimentError):  # a header that cannot be scanned is the compiler's affair
            fresh = {h for _, h in includes_in(load_source(waiting.pop()), folders)} - reached
            reached |= fresh
            waiting += fresh
    return reached


class Rewriter:
    def __init__(self, variant: Variant) -> None:
        self.variant = variant
        self.boundary_spec = variant.boundary_spec
        self.folders = variant.sources.include
        self.kernel = load_source(variant.sources.kernel)
        self.callees = [load_source(path) for path in variant.sources.callees]
        self.homes = {function: self.home_of(function) for function in variant.sources.functions}
        # A control inlines the callee, and makes the boundary's kind of call to an empty function.
        self.route = "sealed" if self.boundary_spec.control else self.boundary_spec.call
        self.is_separate = (
            self.boundary_spec.placement == "own-unit" and not self.boundary_spec.control
        )
        self.called = [function for function in self.homes if self.kernel.calls(function)]
        self.includes = {path: line for line, path in includes_in(self.kernel, self.folders)}
        for callee in self.callees:
            if callee.path in reached_headers(self.kernel.path, self.folders):
                raise ExperimentError(
                    f"{self.kernel.path} reaches {callee.path} through another header, so the "
                    "callee would be in its unit whatever the boundary.\nInclude that file from "
                    "the kernel's directly, and only so."
                )

    def home_of(self, function: str) -> Source:
        for callee in self.callees:
            if callee.definitions(function):
                return callee
        defined = sorted({name for c in self.callees for name in c.uses if c.definitions(name)})
        raise ExperimentError(
            f"`functions` names `{function}`, which is not defined outside a class in "
            f"{' or '.join(str(callee.path) for callee in self.callees)}.\n"
            + suggest(function, defined)
        )

    def definitions_in(self, callee: Source) -> dict[Definition, str]:
        return {each: name for name in self.homes for each in callee.definitions(name)}

    def defining(self, callee: Source) -> str:
        edits = []
        for definition, function in self.definitions_in(callee).items():
            unused = not any(other.calls(function) for other in self.callees)
            if self.route == "pasted" and unused:
                edits.append(callee.blanked(definition.start, definition.end))
            else:
                qualifier = (
                    "__forceinline__"
                    if self.boundary_spec.control
                    else self.boundary_spec.qualifier
                )
                edits += requalified(callee, definition, qualifier)
        return section(callee, self.folders, edits)

    def declaring(self, callee: Source) -> str:
        include = self.includes[callee.path].start()
        if needed := set(own_macros(self.kernel, include)) & set(
            re.findall(r"\w+", callee.uncommented)
        ):
            cause = f"in its own unit the callee would lack {min(needed)}; put it in `parameters`"
            raise UnsupportedSource(self.kernel, include, cause)
        edits = made_private(callee, list(self.definitions_in(callee)))
        for definition in self.definitions_in(callee):
            edits += requalified(callee, definition, "")
            edits.append(callee.blanked(definition.body, definition.end, ";"))
        return section(callee, self.folders, edits)

    def rerouted_calls(self, function: str) -> list[Edit]:
        calls = self.kernel.calls(function)
        home = self.homes[function]
        definitions = home.definitions(function)
        last_name = parts_of(function)[-1]
        namesakes = [
            d for file in (self.kernel, *self.callees) for d in file.definitions(last_name)
        ]
        for call in calls:
            if len(namesakes) > len(definitions) and not call.is_spelled_out:
                raise UnsupportedSource(
                    self.kernel, call.start, f"this {last_name} may not be {function}"
                )
        if self.route != "pasted":
            target = f"{short_name(function)}_{self.route}" + "->call" * (self.route == "virtual")
            return [self.kernel.blanked(call.start, call.arguments, target) for call in calls]
        if len(definitions) > 1:
            cause = f"{function} has several definitions, and only the compiler can choose one"
            raise UnsupportedSource(home, definitions[1].name, cause)
        return [paste(self.kernel, call, home, definitions[0]) for call in calls]

    def call_edits(self) -> list[Edit]:
        if self.route == "direct":
            return []
        if not self.called:
            raise UnsupportedSource(
                self.kernel, 0, f"this file has no plain call of {' or '.join(self.homes)}"
            )
        edits = [edit for function in self.called for edit in self.rerouted_calls(function)]
        for outer, inner in pairwise(sorted(edits, key=lambda edit: edit.start)):
            if inner.start < outer.end:
                cause = "this call is inside another's arguments, or fits two of `functions`"
                raise UnsupportedSource(self.kernel, inner.start, cause)
        return edits

    def launch_bounds_edits(self) -> list[Edit]:
        code = self.kernel.code if self.variant.launch_bounds else ""
        bounds = f" __launch_bounds__({self.variant.launch_bounds})"
        return [Edit(m.end(), m.end(), bounds) for m in re.finditer(r"\b__global__\b", code)] + [
            self.kernel.blanked(old.start(), self.kernel.after_closing(old.end()))
            for old in re.finditer(r"\b__launch_bounds__\s*(?=\()", code)
        ]

    def kernel_sections(self) -> list[str]:
        """An included callee stands where its #include stood; any other goes first."""
        sections = []
        for callee in self.callees:
            if callee.path not in self.includes and not self.is_separate:
                # As between two units, its macros end with it. A pasted body still needs them.
                private = [] if self.route == "pasted" else own_macros(callee)
                forgotten = [f"#undef {m}\n" for m in private if m not in self.variant.parameters]
                sections.append(self.defining(callee) + "".join(forgotten))
        functions = {short_name(function): function for function in self.called}
        # With the whole program in view, g++ would see that nothing changes a pointer.
        changeable = "[[gnu::used]] " if self.variant.target == "cpu" else ""
        routing = ""
        if self.route in ("pointer", "virtual", "sealed"):
            routing = '#line HERE "kernel.cu"\n' + fill(
                f"{self.route}.cu.j2",
                boundary_spec=self.boundary_spec,
                functions=functions,
                changeable=changeable,
            )

        edits = self.call_edits() + self.launch_bounds_edits()
        included = [(self.includes[c.path], c) for c in self.callees if c.path in self.includes]
        for line, callee in sorted(included, key=lambda pair: pair[0].start(), reverse=True):
            text = self.declaring(callee) if self.is_separate else self.defining(callee)
            edits.append(
                Edit(*line.span(), text + routing + line_directive(self.kernel, line.end() + 1))
            )
            routing = ""
        return [*sections, *filter(None, [routing]), section(self.kernel, self.folders, edits)]

    def instantiations(self, callee: Source) -> list[str]:
        """A template that only another unit calls is never instantiated, unless this one asks."""
        if re.search(r"\btemplate\s+\w", callee.code):
            return []
        return [name for name, home in self.homes.items() if home is callee and "<" in name]

    def launching(self, launcher: cpu.Launcher | None) -> list[str]:
        if not launcher:
            return []
        kernel = cpu.kernel_name(self.kernel, launcher.entry)
        return [fill("launch.cu.j2", headers=cpu.HEADERS, kernel=kernel, sizes=launcher.sizes)]

    def units(self, launcher: cpu.Launcher | None) -> dict[str, str]:
        def unit(sections: list[str], instantiations: list[str]) -> str:
            return render(
                "unit.cu.j2",
                variant=self.variant,
                cpu_headers=cpu.HEADERS,
                sections=[cpu.respelled(text) if launcher else text for text in sections],
                instantiations=instantiations,
            )

        try:
            units = {"kernel": unit(self.kernel_sections() + self.launching(launcher), [])}
        except UnsupportedSource as unsupported:
            remedy = f"Change that, or leave {self.variant.boundary} out of `boundaries`."
            said = json.dumps(f"{unsupported}. {remedy}")
            place = line_directive(unsupported.source, unsupported.offset)
            return {"kernel": f"{place}\n#error {said}\n"}
        for number, callee in enumerate(self.callees if self.is_separate else [], start=1):
            name = "callee" if len(self.callees) == 1 else f"callee{number}"
            units[name] = unit([self.defining(callee)], self.instantiations(callee))
        if (
            self.boundary_spec.control == "sealed-and-called"
            and self.boundary_spec.placement == "own-unit"
        ):
            units["empty"] = render(
                "empty_function.cu.j2", boundary_spec=self.boundary_spec, qualifier=""
            )
        return units
