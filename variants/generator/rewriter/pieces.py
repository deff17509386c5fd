"""Cuts one source into its directives and outermost declarations, as spans of the written text.

For changes that the user is to keep, so no macro is ever written out, and the branches of an #if
that this build skips are cut up too.
"""

from bisect import bisect_left
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from rewriter.declarations import Declaration, Kind, declarations_of
from rewriter.edits import expanded_lines
from rewriter.files import Directive, SourceFile, tokens_in
from rewriter.program import Inclusion, Program, UnsupportedSource


@dataclass(eq=False)
class Piece:
    start: int
    end: int
    declaration: Declaration | None = None
    directive: Directive | None = None
    body: int = 0  # where a function's body starts; 0 if a macro writes it
    is_whole: bool = True  # false where one macro declares it along with something else
    mentions: set[str] = field(default_factory=set)  # every word, as written and as expanded
    around: tuple["Piece", ...] = ()  # its namespaces, from the outside in


def written_span(
    program: Program, inclusion: Inclusion, index: int
) -> tuple[int | None, int | None]:
    """Where the text may be cut before that token, and after it. None inside a macro's call."""
    line = program.line_of(index)
    run = next((run for run in expanded_lines(program, inclusion) if line in run), [line])
    written = [token for each in run for token in inclusion.file.tokens_by_line[each]]
    indices = [at for each in run for at in inclusion.lines.get(each, [])]
    old, new = [token[0] for token in written], [program.words[at] for at in indices]
    place = indices.index(index)
    if old == new:
        return written[place].span()
    cuts = {}
    for block in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
        for step in range(block.size + 1):
            at = block.a + step
            if old[:at].count("(") == old[:at].count(")") and old[at : at + 1] != ["("]:
                cuts[block.b + step] = at
    cuts |= {0: 0, len(new): len(old)}
    first, last = cuts.get(place, len(old)), cuts.get(place + 1, 0)
    return (
        written[first].start() if first < len(old) else None,
        written[last - 1].end() if last else None,
    )


def declared_in(program: Program, inclusion: Inclusion) -> list[Piece]:
    """With the namespaces among them."""
    file = inclusion.file
    pieces: dict[Declaration | None, Piece] = {}
    for each in declarations_of(program):
        ends = (each.start, each.end - 1)
        if each.owner or any(program.places[at][0] is not inclusion for at in ends):
            continue
        start = written_span(program, inclusion, each.start)[0]
        end = written_span(program, inclusion, each.end - 1)[1]
        fallback = file.line_starts[program.line_of(each.start) - 1]
        piece = Piece(fallback if start is None else start, end or fallback, each)
        piece.is_whole = start is not None and end is not None
        if each.body and program.places[each.body][0] is inclusion:
            piece.body = written_span(program, inclusion, each.body)[0] or 0
        if each.kind is not Kind.NAMESPACE:
            piece.mentions = {token[0] for token in tokens_in(file.text[piece.start : piece.end])}
            piece.mentions.update(program.words[each.start : each.end])
        if outer := pieces.get(each.parent):
            piece.around = (*outer.around, outer)
        pieces[each] = piece
    return list(pieces.values())


def skipped_in(inclusion: Inclusion, known: list[Piece]) -> list[Piece]:
    """Between two directives, outside all that is known. It need not be C++, and is then left."""
    file = inclusion.file
    read = sorted(inclusion.lines)
    found = []
    for opening, closing in zip(file.directives, file.directives[1:], strict=False):
        following = bisect_left(read, opening.last_line)
        is_read = read[following : following + 1] and read[following] < file.line_of(closing.start)
        outer = [each for each in known if each.start < opening.start < each.end]
        if is_read or any(not is_namespace(each) for each in outer):
            continue
        text = file.text[opening.end : closing.start]
        try:
            program = Program.of_text(SourceFile(file.path, text))
        except UnsupportedSource:
            continue
        for each in declared_in(program, program.inclusions[0]):
            each.start, each.end = each.start + opening.end, each.end + opening.end
            each.body += opening.end if each.body else 0
            each.around = (*outer, *each.around)
            if each.declaration and outer and outer[-1].declaration:
                around = outer[-1].declaration
                scope = (*around.scope, *around.declares, *each.declaration.scope)
                each.declaration = replace(each.declaration, scope=scope)
            found.append(each)
    return found


def is_namespace(piece: Piece) -> bool:
    return bool(piece.declaration and piece.declaration.kind is Kind.NAMESPACE)


def pieces_of(program: Program) -> list[Piece]:
    """Of the program's first file, in order. A directive within a declaration is a part of that."""
    inclusion = program.inclusions[0]
    known = declared_in(program, inclusion)
    known += skipped_in(inclusion, known)
    pieces = [each for each in known if not is_namespace(each)]
    for directive in inclusion.file.directives:
        outer = [each for each in known if each.start < directive.start < each.end]
        if all(map(is_namespace, outer)):
            pieces.append(Piece(directive.start, directive.end, None, directive, around=(*outer,)))
    return sorted(pieces, key=lambda each: each.start)
