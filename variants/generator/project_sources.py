"""What `audit` asks the rewriter about a project's sources.

Each line of the answer is a tag and its fields, parted by tabs. It is not JSON, since a source need
not be UTF-8.
"""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from flags import header_folders
from rewriter.files import SourceFile, load_in_any_encoding, tokens_in
from rewriter.lifting import CannotLift, lifted
from rewriter.preprocessor import Compiler, NotPreprocessed, read_program
from rewriter.program import UnsupportedSource

Answer = Iterator[tuple[object, ...]]


def words_in(file: SourceFile) -> Iterator[tuple[int, str]]:
    """Each with its offset, in directives too."""
    yield from ((token.start(), token[0]) for token in tokens_in(file.text))
    for each in file.directives:
        yield from ((each.start, token[0]) for token in tokens_in(each.operand))


def lift(options: argparse.Namespace) -> Answer:
    source = load_in_any_encoding(options.source.resolve()).path
    nvcc, *flags = options.command
    folders = header_folders([], [], dict(os.environ))
    compiler = Compiler(nvcc, "cuda", tuple(flags), (), folders, (), start=options.start)
    try:
        result = lifted(read_program((source,), compiler), options.function, options.header)
    except NotPreprocessed as error:
        yield "refusal", f"it cannot be preprocessed: {error.gist}"
    except UnsupportedSource as error:
        yield "refusal", f"{error.path.name}:{error.line}: {error}"
    except CannotLift as error:
        yield "refusal", error
    else:
        yield from (("header", *line) for line in result.header)
        yield from (("source", *line) for line in result.source)
        header = SourceFile(source, "\n".join(text for _, text in result.header))
        yield from (("word", word) for word in {w for _, w in words_in(header) if w.isidentifier()})


def leaks(options: argparse.Namespace) -> Answer:
    """Each macro that one source leaves defined and a later one names, with those two's places."""
    defined_in: dict[str, int] = {}
    for place, path in enumerate(options.sources):
        file = load_in_any_encoding(path)
        changes = [
            (each.start, each.name, re.split(r"\W", each.operand)[0])
            for each in file.directives
            if each.name in ("define", "undef")
        ]
        uses = [(at, "use", word) for at, word in words_in(file) if word in defined_in]
        for _, action, macro in sorted(changes + uses):
            earlier = defined_in.get(macro, place)
            if action == "define":
                defined_in[macro] = place
            elif action == "undef" or earlier != place:
                defined_in.pop(macro, None)
            if action == "use" and earlier != place:
                yield "leak", macro, earlier, place


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    questions = parser.add_subparsers(required=True)
    lifting = questions.add_parser("lift", help="move a function to a header")
    lifting.add_argument("--function", required=True)
    lifting.add_argument("--header", required=True)
    lifting.add_argument("--source", type=Path, required=True)
    lifting.add_argument("--start", type=Path, help="of the paths in the command")
    lifting.add_argument("command", nargs="+", help="nvcc and the source's flags, after --")
    lifting.set_defaults(answer=lift)
    leaking = questions.add_parser("leaks", help="find the macros that a unity build lets through")
    leaking.add_argument("sources", type=Path, nargs="+")
    leaking.set_defaults(answer=leaks)
    options = parser.parse_args()
    for fields in options.answer(options):
        line = "\t".join(map(str, fields)) + "\n"
        sys.stdout.buffer.write(line.encode("utf-8", errors="surrogateescape"))


if __name__ == "__main__":
    main()
