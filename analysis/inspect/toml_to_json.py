"""Prints a TOML file as JSON, or says on standard error why it cannot."""

import json
import sys
import tomllib
from pathlib import Path

MAX_DEPTH = 32


def check_depth(value: object, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            check_depth(child, depth + 1)


def convert(text: str) -> str:
    # tomllib takes quadratic time over a key of thousands of dotted parts.
    if any(line.partition("#")[0].count(".") > 1000 for line in text.splitlines()):
        raise RecursionError
    table = tomllib.loads(text)
    check_depth(table)
    return json.dumps(table, default=str, allow_nan=False)


if __name__ == "__main__":
    try:
        print(convert(Path(sys.argv[1]).read_text(encoding="utf-8-sig")))
    except RecursionError:
        sys.exit(f"it nests deeper than the limit of {MAX_DEPTH} levels")
    except UnicodeError:
        sys.exit("it is not UTF-8")
    except ValueError as error:
        sys.exit(str(error))
