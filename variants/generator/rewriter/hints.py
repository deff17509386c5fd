"""Patches that tell the compiler whether to inline a function, and what registers a kernel gets."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rewriter.callees import Function, functions_of, parts_of, without_template_arguments
from rewriter.declarators import INLINING, split_list
from rewriter.edits import Edit, after, before, replaced, spelled
from rewriter.files import SourceFile
from rewriter.program import Program
from rewriter.qualifiers import without_hint_attributes
from rewriter.spelling import (
    CannotChange,
    Item,
    Spelling,
    Splice,
    has_directive,
    indent_at,
    line_start,
)
from rewriter.syntax import parts

HINTS = ("__forceinline__", "__noinline__", "__inline_hint__")
LAMBDA = "{lambda"  # as the demangler spells one


def brief_name(name: str) -> str:
    """One name for all the instances of a template, and one for all the lambdas in a function."""
    brief = without_template_arguments(name)
    # The parameters follow a name or `operator()`, as `(anonymous namespace)` does not.
    outer = re.split(r"(?<=[\w)])(?<!operator)\(|::\{lambda", brief)[0]
    return f"{outer}::{LAMBDA}}}" if LAMBDA in brief else brief


def definition_at(program: Program, name: str, path: Path, line: int) -> Function:
    """The machine code names a function, and a line of its body. With line 0, any file will do."""
    if LAMBDA in without_template_arguments(name):
        raise CannotChange("it is a lambda")
    last = parts_of(name)[-1:]
    # The machine code spells a conversion's type in its own way, and not by the source's alias.
    is_conversion = bool(re.search(r"\boperator \w", name))
    named = [
        each
        for full_name, functions in functions_of(program).items()
        if full_name[-1:] == last or (is_conversion and full_name[-1].startswith("operator"))
        for each in functions
        if each.declaration.body and (not line or program.path_of(each.declaration.body) == path)
    ]
    around = [
        each
        for each in named
        if program.line_of(each.head.start) <= line <= program.line_of(each.declaration.end - 1)
    ]
    found = around if around or is_conversion else named
    # A header may be included twice, as in two namespaces.
    texts = {(program.line_of(f.head.start), *(program.words[at] for at in f.head)) for f in found}
    if len(texts) != 1:
        is_read = line and any(each.file.path == path for each in program.inclusions)
        # The compiler writes constructors and assignments, and `tune` its test of a type.
        own = (*parts_of(name)[-2:-1], "operator=", "is_exact_type_of")
        is_missed = is_read and last[0].lstrip("~") not in own
        raise CannotChange(f"its definition was not found in {path.name}" if is_missed else "")
    return found[0]


def overloads_of(definition: Function) -> list[Function]:
    return functions_of(definition.program)[definition.declaration.full_name]


def prototypes_of(definition: Function) -> list[Function]:
    """A prototype may spell its parameters' types in another way than the definition does."""
    alike = [f for f in overloads_of(definition) if len(f.parameters) == len(definition.parameters)]
    is_alone = sum(bool(each.declaration.body) for each in alike) == 1
    declared = [f for f in alike if not f.declaration.body and not f.declaration.is_instantiation]
    same = [each for each in declared if each.signature == definition.signature]
    return same or (declared if is_alone and len(declared) == 1 else [])


def rewritten(spelling: Spelling, edits: list[Edit]) -> dict[Item, str]:
    """The new text of each written token or macro that the edits fall on."""
    spans = (range(edit.ends[0], edit.ends[1] + 1) for edit in edits)
    items = sorted({item for span in spans for item in spelling.items(span)}, key=lambda i: i.start)
    texts = {}
    for item in items:
        first, stop = item.tokens.start, item.tokens.stop
        own = [e for e in edits if e.ends[0] in item.tokens]
        own = [Edit(e.start, min(e.stop, stop), e.text, e.follows) for e in own]
        own += [Edit(first, min(e.stop, stop)) for e in edits if e.start < first < e.stop]
        texts[item] = spelled(spelling.program, item.tokens, own)
    return texts


def splices_of(texts: dict[Item, str]) -> list[Splice]:
    """Items that stand side by side become one splice, so that a removed one leaves no gap."""
    splices: list[Splice] = []
    for item, text in texts.items():
        file, start, end = item.file, item.start, item.end
        if splices and not file.text[splices[-1].end : start].strip(" "):
            last = splices.pop()
            gap = file.text[last.end : start] if last.text and text else ""
            start, text = last.start, last.text + gap + text
        splices.append(Splice(file, start, end, text))
    return [without_gap(each) if not each.text else each for each in splices]


def without_gap(removal: Splice) -> Splice:
    text, start, end = removal.file.text, removal.start, removal.end
    if text[end : end + 1] == " ":
        return Splice(removal.file, start, end + 1, "")
    return Splice(removal.file, len(text[:start].rstrip(" ")), end, "")


def is_for_device_alone(file: SourceFile, offset: int) -> bool:
    """Whether the line follows a test for the device's pass, as in an earlier patch."""
    line = file.line_of(offset)
    pattern = r"(defined\W*)?__CUDA_ARCH__\W*"
    return any(
        each.last_line == line - 1
        and each.name in ("if", "ifdef")
        and re.fullmatch(pattern, each.operand)
        for each in file.directives
    )


def for_device_alone(first: Item, splices: list[Splice]) -> Splice:
    """The same change, to the text from `first` on, in a branch that the host does not read."""
    file, start, end = first.file, first.start, splices[-1].end
    if has_directive(file, start, end):
        raise CannotChange("there is a directive among its qualifiers")
    new, done = "", start
    for each in splices:
        new, done = new + file.text[done : each.start] + each.text, each.end
    indent = indent_at(file, start)
    old = file.text[start:end].strip()
    text = parts("tuned.j2").for_device_alone(indent, new.strip(), old)
    rest = file.text[end:].partition("\n")[0]
    end += len(rest) - len(rest.lstrip())
    before_it = file.text[line_start(file, start) : start]
    start -= len(before_it) - len(before_it.rstrip())
    opening, closing = "\n" * bool(before_it.strip()), f"\n{indent}" * bool(rest.strip())
    return Splice(file, start, end, f"{opening}{text}{closing}")


@dataclass(frozen=True)
class Hinter:
    spelling: Spelling
    host_files: set[Path]  # that the host's compiler reads by itself
    is_relocatable: bool

    @cached_property
    def defines_cuda_words(self) -> bool:
        """A project does that for a compiler that has no __noinline__."""
        return any(map(self.spelling.definitions_of, ("__device__", *HINTS)))

    def is_shared(self, function: Function) -> bool:
        """Whether code other than this build's device code may get the same declaration."""
        program, each = function.program, function.declaration
        if "__host__" in each.head or program.path_of(each.specifiers) in self.host_files:
            return True
        is_header = program.path_of(each.specifiers) != program.inclusions[0].file.path
        if is_header and self.defines_cuda_words:
            return True
        marks = function.leading("__device__", *HINTS)
        items = (item for at in marks for item in self.spelling.items(range(at, at + 1)))
        return not marks or any(i.macro and not self.spelling.is_fixed(i.macro) for i in items)

    def qualifier_for(self, function: Function, inlines: bool) -> str:
        """Nothing of its linkage changes, though __forceinline__ also means `inline`."""
        syntax, each = parts("tuned.j2"), function.declaration
        is_template = each.is_templated and not any(
            function.program.words[at + 1] == ">" for at in each.templates
        )
        is_inline = bool(
            is_template
            or (each.owner and each.body)
            or each.head & {*INLINING, "constexpr"} - {*HINTS}
        )
        was_forced = "__forceinline__" in each.head
        if not inlines:
            # GCC warns of an inline prototype with noinline.
            is_hinted = bool(each.body) or each.is_templated
            keyword = syntax.inline(bool(function.program.macro_at("inline", each.specifiers)))
            return str(syntax.noinline(keyword if was_forced and not is_inline else "", is_hinted))
        is_exported = not (is_inline or was_forced or ("static" in each.head and not each.owner))
        return str(syntax.forceinline(is_exported and self.is_relocatable))

    def hinted(self, function: Function, qualifier: str) -> list[Splice]:
        each, spelling = function.declaration, self.spelling
        head = range(each.specifiers, function.name.start)
        if "__forceinline__" in qualifier:  # which would say `inline` a second time
            old = [*map(replaced, function.leading(*INLINING))]
        else:
            old = [*map(replaced, function.leading(*HINTS))]
        old += without_hint_attributes(function, range(each.start, head.stop))
        trailing = without_hint_attributes(function, function.trailer)
        if not old and not qualifier:
            return splices_of(rewritten(spelling, trailing))
        spelling.extent(range(head.stop, each.parameters + 1), "its definition")
        opening = min([each.specifiers, *(edit.start for edit in old)])
        first = spelling.items(range(opening, opening + 1))[0]
        is_guarded = self.is_shared(function) and not is_for_device_alone(first.file, first.start)
        if is_guarded and not old:
            spelling.extent(range(opening, each.parameters + 1), "its declaration")
            splices = [Splice(first.file, first.start, first.start, qualifier)]
        elif not old:
            space = spelling.items(range(at := function.leading("__device__")[0], at + 1))[0]
            splices = [Splice(space.file, space.end, space.end, f" {qualifier}")]
        else:
            if qualifier and old[0].stop == old[0].start + 1:
                old[0] = replaced(old[0].start, qualifier)
            elif qualifier:
                old.append(before(each.specifiers, f"{qualifier} "))
            splices = splices_of(rewritten(spelling, old))
        splices = [for_device_alone(first, splices)] if is_guarded else splices
        return splices + splices_of(rewritten(spelling, trailing))

    def with_inlining(self, definition: Function, inlines: bool) -> list[Splice]:
        if "__global__" in definition.declaration.head:
            raise CannotChange("")
        qualifier = self.qualifier_for(definition, inlines)
        splices = self.hinted(definition, qualifier)
        for each in prototypes_of(definition):
            # An instance of a template takes its attributes from the first declaration.
            is_marked = each.declaration.is_templated or each.leading("__forceinline__")
            splices += self.hinted(each, self.qualifier_for(each, inlines) if is_marked else "")
        return splices

    def limited(self, kernel: Function, attribute: str, arguments: list[str]) -> list[Splice]:
        """An attribute that is there keeps all but the last of those arguments."""
        program, splices = kernel.program, []
        declarations = [kernel, *prototypes_of(kernel)]
        for each in declarations:
            limits = ("__launch_bounds__", "__maxnreg__")
            old = [*each.leading(*limits), *each.trailing(*limits)]
            if any(program.words[at] != attribute for at in old):
                raise CannotChange("")  # nvcc takes only one of the two
            for at in old:
                given = split_list(program, at + 2, program.partner[at + 1])
                edit = (
                    replaced(given[len(arguments) - 1], arguments[-1])
                    if len(given) >= len(arguments)
                    else after(given[-1].stop - 1, f", {arguments[-1]}")
                )
                splices += self.with_argument(edit)
            if not old and (each is kernel or each.declaration.is_templated):
                start, _ = self.spelling.extent(range(each.name.start, each.name.end), "its name")
                text = f"{parts('tuned.j2').attribute(attribute, arguments)} "
                splices.append(Splice(program.places[each.name.start][0].file, start, start, text))
        return splices

    def with_argument(self, edit: Edit) -> list[Splice]:
        """The arguments that stay keep their macros."""
        item = self.spelling.items(range(edit.ends[0], edit.ends[0] + 1))[0]
        if edit.follows and item.tokens.stop == edit.start:
            return [Splice(item.file, item.end, item.end, edit.text)]
        return splices_of(rewritten(self.spelling, [edit]))
