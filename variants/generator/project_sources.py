"""Answers what `audit` and `tune` ask about one source of a project.

Each record of the answer is fields that tabs part, and ends with a zero byte. It is not JSON, since
a source need not be UTF-8. The requests of `tune` come on standard input in the same form:

    host FILE                           the host's compiler reads this file by itself
    CHANGE FUNCTION FILE LINE VALUE     CHANGE is inline, noinline, direct, registers or bounds
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from flags import header_folders
from rewriter.direct_calls import with_direct_call
from rewriter.files import SourceFile, load_in_any_encoding, tokens_in
from rewriter.hints import Hinter, brief_name, definition_at, overloads_of
from rewriter.lifting import CannotLift, lifted
from rewriter.preprocessor import Compiler, MacroCall, NotPreprocessed, expansions_of, read_program
from rewriter.program import UnsupportedSource
from rewriter.spelling import CannotChange, Spelling, Splice, UnknownMacros, line_start

Record = tuple[object, ...]
LIMITS = {"registers": "__maxnreg__", "bounds": "__launch_bounds__"}


def encoded(text: str) -> bytes:
    return text.encode("utf-8", errors="surrogateescape")


def words_in(file: SourceFile) -> set[str]:
    """Those in directives too."""
    texts = [file.text, *(each.operand for each in file.directives)]
    return {token[0] for text in texts for token in tokens_in(text) if token[0].isidentifier()}


def lift(source: Path, compiler: Compiler, function: str, header_name: str) -> Iterator[Record]:
    result = lifted(read_program((source,), compiler), function, header_name)
    yield from (("header", *line) for line in result.header)
    yield from (("source", *line) for line in result.source)
    header = SourceFile(source, "\n".join(text for _, text in result.header))
    yield from (("word", word) for word in words_in(header))


def splice_record(splice: Splice) -> Record:
    """Its ends are given as a line, and the bytes before them on that line."""
    file = splice.file
    ends = [
        (file.line_of(at), len(encoded(file.text[line_start(file, at) : at])))
        for at in (splice.start, splice.end)
    ]
    return "splice", file.path, *ends[0], *ends[1], splice.text


def change(hinter: Hinter, kind: str, name: str, file: str, line: str, value: str) -> list[Record]:
    if kind == "direct":
        return [*map(splice_record, with_direct_call(hinter.spelling, name, Path(file), int(line)))]
    program = hinter.spelling.program
    definition = definition_at(program, name, Path(file), int(line))
    if kind in LIMITS:
        splices = hinter.limited(definition, LIMITS[kind], value.split(","))
    else:
        splices = hinter.with_inlining(definition, kind == "inline")
    is_overloaded = sum(bool(each.declaration.body) for each in overloads_of(definition)) > 1
    name = "::".join(definition.declaration.full_name)
    place = f"{program.path_of(definition.name.start)}:{program.line_of(definition.name.start)}"
    found = ("definition", place, int(is_overloaded), name)
    return [found, *map(splice_record, splices)]


def changes(source: Path, compiler: Compiler, is_relocatable: bool) -> Iterator[Record]:
    """The answers come in the order of the requests, each after the word `request`."""
    text = sys.stdin.buffer.read().decode("utf-8", errors="surrogateescape")
    records = [record.split("\t") for record in text.split("\0")[:-1]]
    requests = [record for record in records if record[0] != "host"]
    spelling = Spelling(read_program((source,), compiler))
    hinter = Hinter(spelling, {Path(r[1]) for r in records if r[0] == "host"}, is_relocatable)
    answers: dict[int, list[Record]] = {}
    while len(answers) < len(requests):
        unknown: set[MacroCall] = set()
        for index in set(range(len(requests))) - set(answers):
            try:
                answers[index] = change(hinter, *requests[index])
            except CannotChange as error:
                answers[index] = [("name", brief_name(requests[index][1])), ("refusal", error)]
            except UnknownMacros as error:
                unknown |= error.calls
        spelling.expansions |= expansions_of(sorted(unknown), (source,), compiler)
    for index in sorted(answers):
        yield from (("request",), *answers[index])


def answer(options: argparse.Namespace) -> list[Record]:
    source = load_in_any_encoding(options.source.resolve()).path
    nvcc, *flags = options.command
    folders = header_folders([], [], dict(os.environ))
    compiler = Compiler(nvcc, "cuda", tuple(flags), (), folders, (), is_of_project=True)
    try:
        if options.function:
            return [*lift(source, compiler, options.function, options.header)]
        return [*changes(source, compiler, options.relocatable)]
    except NotPreprocessed as error:
        return [("refusal", f"{source.name} cannot be preprocessed: {error.gist}")]
    except UnsupportedSource as error:
        return [("refusal", f"{error.path.name}:{error.line}: {error}")]
    except CannotLift as error:
        return [("refusal", error)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--function", help="to move to --header")
    parser.add_argument("--header")
    parser.add_argument("--relocatable", action="store_true")
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("command", nargs="+", help="nvcc and the source's flags, after --")
    for fields in answer(parser.parse_args()):
        sys.stdout.buffer.write(encoded("\t".join(map(str, fields)) + "\0"))


if __name__ == "__main__":
    main()
