"""Finds the functions that an experiment names, and says what kind of function each one is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from rewriter.declarations import Declaration, Kind, Scope, declarations_of
from rewriter.declarators import (
    SPECIFIERS,
    Name,
    Parameter,
    after_angle,
    after_attribute,
    parameters_in,
)
from rewriter.edits import Edit, replaced, spelled
from rewriter.files import reached_headers, tokens_in
from rewriter.program import Program, is_identifier

OPERATOR = r"operator\s*(?:\(\)|\[\]|[-+*/%^&|~!=<>,]{1,3}|\s[\w\s:*&]+)"
PART = r"[A-Za-z_]\w*(?:<[\w\s,:<>*&+-]+>)?"
FUNCTION_NAME = re.compile(rf"(?:{PART}::)*(?:{OPERATOR}|~?{PART})")

# The angles in an operator's name open and close nothing.
NAME_PIECE = re.compile(r"operator\s*(?:<=>|<<=?|>>=?|[<>]=?|->\*?|(?=[^\w\s:]).)|[\w$]+|.")


def without_template_arguments(name: str) -> str:
    """A conversion's type keeps its own."""
    kept, depth = "", 0
    for piece in NAME_PIECE.finditer(name):
        if piece[0] == "operator" and not depth:
            return kept + name[piece.start() :]
        depth += piece[0] == "<"
        kept += "" if depth else piece[0]
        depth -= piece[0] == ">" and depth > 0
    return kept.strip()


def parts_of(name: str) -> Scope:
    """Without template arguments, and with an operator spelled as the scanner spells it."""
    outer, operator = re.split(r"(?=\boperator\b)|$", without_template_arguments(name), maxsplit=1)
    words = [token[0] for token in tokens_in(operator)]
    last = (" " if words[1:] and is_identifier(words[1]) else "").join(words)
    return tuple(filter(None, [*outer.replace(" ", "").split("::"), last]))


class Function:
    """One declaration of a function, which may be its definition."""

    def __init__(self, program: Program, declaration: Declaration) -> None:
        assert declaration.name
        self.program = program
        self.declaration = declaration
        self.name: Name = declaration.name

    @cached_property
    def parameters(self) -> list[Parameter]:
        return parameters_in(self.program, self.declaration.parameters)

    @cached_property
    def template_parameters(self) -> list[Parameter]:
        """Its own, and not those of its class."""
        templates = self.declaration.templates
        is_own = len(templates) > self.name.templated_qualifiers
        return parameters_in(self.program, templates[-1]) if is_own else []

    @property
    def head(self) -> range:
        """All but its body or its `;`."""
        each = self.declaration
        return range(each.start, each.body or each.end - 1)

    @property
    def trailer(self) -> range:
        """As in `const noexcept -> T override`."""
        return range(self.program.after(self.declaration.parameters), self.head.stop)

    def trailing(self, *words: str) -> list[int]:
        """Where those words are in the trailer, but not in a return type there."""
        arrow = self.program.find(("->", "requires"), self.trailer.start, self.trailer.stop)
        stop = self.trailer.stop if {"override", "final", "="} >= set(words) else arrow
        outside = self.program.outermost(self.trailer.start, stop)
        return [at for at in outside if self.program.words[at] in words]

    def leading(self, *words: str) -> list[int]:
        outside = self.program.outermost(self.declaration.specifiers, self.name.start)
        return [at for at in outside if self.program.words[at] in words]

    @cached_property
    def signature(self) -> tuple[str, ...]:
        """Its parameters' types as they are spelled, which tells most overloads apart."""
        words = self.program.words
        return (
            *(
                " ".join(words[at] for at in each.span if not (each.name and at == each.name_at))
                for each in self.parameters
            ),
            *(words[at] for at in self.trailing("const", "&", "&&")),
        )

    @cached_property
    def result_spans(self) -> list[range]:
        """The tokens of its return type."""
        program = self.program
        arrow = program.find(("->",), self.trailer.start, self.trailer.stop)
        if arrow < self.trailer.stop:
            ending = ("override", "final", "requires", "=")
            return [range(arrow + 1, program.find(ending, arrow, self.trailer.stop))]
        spans = []
        at = self.declaration.specifiers
        while at < self.name.start and program.words[at] != "(":
            end = after_attribute(program, at)
            if end == at:
                follows = program.words[at + 1]
                end = (
                    program.after(at + 1) if follows == "(" and at + 2 < self.name.start else at + 1
                )
                end = max(end, after_angle(program, at + 1)) if follows == "<" else end
                spans += [] if program.words[at] in SPECIFIERS else [range(at, end)]
            at = end
        return spans

    @property
    def result_type(self) -> str:
        spans = self.result_spans
        if not spans:
            return ""
        whole = range(spans[0].start, spans[-1].stop)
        gaps = [replaced(range(a.stop, b.start)) for a, b in zip(spans, spans[1:], strict=False)]
        return spelled(self.program, whole, [gap for gap in gaps if gap.stop > gap.start])

    @property
    def is_deduced(self) -> bool:
        return bool(re.search(r"\bauto\b", self.result_type))

    @property
    def is_conversion(self) -> bool:
        return self.name.last.startswith("operator ") and not self.result_spans

    @property
    def is_constructor(self) -> bool:
        """Or a destructor."""
        return not self.result_spans and not self.is_conversion

    def without_defaults(self) -> list[Edit]:
        both = [*self.parameters, *self.template_parameters]
        return [replaced(each.default) for each in both if each.default]


@cache
def functions_of(program: Program) -> dict[Scope, list[Function]]:
    found: dict[Scope, list[Function]] = {}
    for each in declarations_of(program):
        if each.kind is Kind.FUNCTION:
            found.setdefault(each.full_name, []).append(Function(program, each))
    return found


@dataclass(frozen=True)
class Callee:
    """All that one unit says of one name: overloads, templates and their specialisations."""

    full_name: Scope
    definitions: dict[Function, Path]  # each with the callee file that it belongs to
    prototypes: list[Function]
    instantiations: list[Function]

    def prototype_of(self, definition: Function) -> Function:
        """The one in its class, which alone says whether it is static or virtual."""
        members = [each for each in self.prototypes if each.declaration.owner]
        if definition.declaration.owner or not members:
            return definition
        count = len(definition.parameters)
        return min(
            members,
            key=lambda one: (one.signature != definition.signature, len(one.parameters) != count),
        )


def home_of(function: Function, files: tuple[Path, ...]) -> Path | None:
    """The callee file that holds it, or else the one that includes it."""
    program = function.program
    around = [each.file.path for each in program.places[function.name.start][0].outwards()]
    including = (path for path in files if around[0] in reached_headers(path, program.folders))
    return next((path for path in around if path in files), next(including, None))


def definitions_in(program: Program, files: tuple[Path, ...]) -> dict[Scope, dict[Function, Path]]:
    """All that those files define or include, but for kernels and host-only overloads."""
    found = {}
    for name, functions in functions_of(program).items():
        defined = [
            each
            for each in functions
            if each.declaration.body and "__global__" not in each.declaration.head
        ]
        if any("__device__" in each.declaration.head for each in defined):
            marked = {each.signature for each in functions if "__device__" in each.declaration.head}
            defined = [
                each
                for each in defined
                if each.declaration.head & {"__device__", "constexpr"}
                or (each.signature in marked and "__host__" not in each.declaration.head)
            ]
        if homes := {each: home for each in defined if (home := home_of(each, files))}:
            found[name] = homes
    return found


def matching(name: str, known: Iterable[Scope]) -> list[Scope]:
    """The function of just that name, or else each whose name ends so."""
    wanted = parts_of(name)
    ending = [each for each in known if each[-len(wanted) :] == wanted]
    return [wanted] if wanted in ending else ending


@cache
def callees_in(program: Program, names: tuple[Scope, ...], files: tuple[Path, ...]) -> list[Callee]:
    defined = definitions_in(program, files)
    callees = []
    for name in names:
        functions = functions_of(program).get(name, [])
        own = defined.get(name, {})
        foreign = {f.signature for f in functions if f.declaration.body and f not in own}
        foreign -= {each.signature for each in own}
        declared = [f for f in functions if not f.declaration.body and f.signature not in foreign]
        instantiations = [each for each in declared if each.declaration.is_instantiation]
        prototypes = [each for each in declared if each not in instantiations]
        callees.append(Callee(name, own, prototypes, instantiations))
    return callees
