"""Moves a function of a project's source into a header, for `audit`.

Each line of the answer is a tag and its fields, parted by tabs. It is not JSON, since a source need
not be UTF-8.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from flags import header_folders
from rewriter.files import SourceFile, load_in_any_encoding, tokens_in
from rewriter.lifting import CannotLift, lifted
from rewriter.preprocessor import Compiler, NotPreprocessed, read_program
from rewriter.program import UnsupportedSource

Answer = Iterator[tuple[object, ...]]


def words_in(file: SourceFile) -> set[str]:
    """Those in directives too."""
    texts = [file.text, *(each.operand for each in file.directives)]
    return {token[0] for text in texts for token in tokens_in(text) if token[0].isidentifier()}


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
        yield from (("word", word) for word in words_in(header))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--function", required=True)
    parser.add_argument("--header", required=True)
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--start", type=Path, help="of the paths in the command")
    parser.add_argument("command", nargs="+", help="nvcc and the source's flags, after --")
    for fields in lift(parser.parse_args()):
        line = "\t".join(map(str, fields)) + "\n"
        sys.stdout.buffer.write(line.encode("utf-8", errors="surrogateescape"))


if __name__ == "__main__":
    main()
