"""Takes off a function whatever would override a boundary's choice of inlining and linkage."""

from rewriter.callees import Callee, Function
from rewriter.declarators import INLINING, after_attribute, split_list
from rewriter.edits import Edit, before, replaced, spelled

HINT_ATTRIBUTES = {"noinline", "always_inline", "noipa", "nv_inline_hint", "gnu_inline"}


def without_hint_attributes(function: Function, span: range) -> list[Edit]:
    program = function.program
    edits = []
    for at in program.outermost(span.start, span.stop):
        end = after_attribute(program, at)
        if end == at or program.words[at] not in ("[", "__attribute__", "__declspec"):
            continue
        opening = at + 2 if program.words[at] == "__attribute__" else at + 1
        items = split_list(program, opening + 1, program.after(opening) - 1)
        hints = [i for i in items if program.words[i.stop - 1].strip("_") in HINT_ATTRIBUTES]
        kept = [spelled(program, item) for item in items if item not in hints]
        if hints and kept:
            edits.append(replaced(range(items[0].start, items[-1].stop), ", ".join(kept)))
        elif hints:
            edits.append(replaced(range(at, end)))
    return edits


def requalified(function: Function, qualifier: str = "") -> list[Edit]:
    declaration = function.declaration
    # In a class, `static` says that there is no `this`.
    words = function.leading(*INLINING, *([] if declaration.owner else ["static"]))
    return [
        *([before(declaration.specifiers, f"{qualifier} ")] if qualifier else []),
        *map(replaced, words),
        *without_hint_attributes(function, range(declaration.start, function.name.start)),
        *without_hint_attributes(function, function.trailer),
    ]


def for_prototype(prototype: Function, qualifier: str) -> str:
    """An instance of a template takes its attributes from the first declaration."""
    return qualifier if prototype.declaration.is_templated else ""


def declared_plainly(callee: Callee, qualifier: str = "") -> list[Edit]:
    return [
        *(e for f in callee.prototypes for e in requalified(f, for_prototype(f, qualifier))),
        *(edit for each in callee.instantiations for edit in requalified(each)),
    ]


def marked(callee: Callee, qualifier: str) -> list[Edit]:
    """The callee stays where it is, and has that qualifier and no other."""
    defined = [edit for each in callee.definitions for edit in requalified(each, qualifier)]
    return defined + declared_plainly(callee, qualifier)
