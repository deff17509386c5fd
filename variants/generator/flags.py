"""nvcc flags, from the experiment and from the environment, as words that hold in any folder."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from settings import ExperimentError, Table, consulted, read_text

BOUNDARY_FLAGS = (
    r"--?(arch|gpu-|gencode|generate-code|code|rdc|relocatable|d?lto|dlink|d[cw]$|device-[cw]$)"
)
# nvcc hands its options on through a shell.
SHELL_LETTERS = r"\"`$\\"
FOLDER_FLAGS = ("-I", "--include-path", "-isystem", "--system-include")
# A bare name is looked for on the include path, or on PATH.
FILE_FLAGS = ("-include", "--pre-include", "-ccbin", "--compiler-bindir")
OPTIONS_FILE_FLAGS = ("-optf", "--options-file")
MOST_NESTED = 8
FOLDER_FLAG = re.compile(
    r"(-I|--include-path=?|(?P<system>-isystem|--system-include)=?)(?P<folder>.+)"
)


def split_words(text: str, origin: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise ExperimentError(f"{origin} has a quote that is never closed.\nClose it.") from None


def anchored_path(flag: str, name: str, start: Path, origin: str) -> str:
    path = start / name
    if Path(name).is_absolute() or (flag in FILE_FLAGS and not path.exists()):
        return name
    if re.search(f"[,{SHELL_LETTERS}]", str(path)):
        raise ExperimentError(
            f"{origin} has {flag} {path}, which nvcc would split or hand to a shell.\n"
            "Put that folder in `include`, or in CPATH."
        )
    return str(path)


def standalone(flags: Iterable[str], start: Path, origin: str, depth: int = 0) -> Iterator[str]:
    """With paths that began at `start` made absolute, and options files read."""
    words = iter(flags)
    for word in words:
        flag, _, value = word.partition("=")
        if word.startswith("-I") and flag != "-I":
            flag, value = "-I", word[2:]
        if re.match(BOUNDARY_FLAGS, word):
            raise ExperimentError(
                f"{origin} has `{word}`, which would change what the variant is.\n"
                "Leave it out: the boundary sets -rdc and -dlto, and --arch the architecture."
            )
        if flag in ("-Xcompiler", "--compiler-options", "-Xptxas", "--ptxas-options"):
            # The next word is another program's flag.
            yield from [word] if value else [word, next(words, "")]
        elif flag in OPTIONS_FILE_FLAGS:
            for path in (start / name for name in (value or next(words, "")).split(",")):
                if depth == MOST_NESTED:
                    raise ExperimentError(f"{path} leads back to itself.\nRemove that {flag}.")
                consulted[path] = True
                inner = split_words(read_text(path), str(path))
                yield from standalone(inner, start, str(path), depth + 1)
        elif flag in FOLDER_FLAGS or flag in FILE_FLAGS:
            for name in (value or next(words, "")).split(","):
                path_text = anchored_path(flag, name, start, origin)
                yield flag + path_text if flag == "-I" else f"{flag}={path_text}"
        else:
            yield word


def header_folders(
    flags: Iterable[str], own: Iterable[Path], environment: dict[str, str]
) -> tuple[Path, ...]:
    """In the order in which the compiler searches them. The flags are standalone."""

    def listed(name: str) -> list[Path]:
        return [Path(folder) for folder in environment.get(name, "").split(":") if folder]

    found = list(filter(None, map(FOLDER_FLAG.fullmatch, flags)))
    first = [Path(each["folder"]) for each in found if not each["system"]]
    system = [Path(each["folder"]) for each in found if each["system"]]
    every = [*first, *own, *listed("CPATH"), *system, *listed("CPLUS_INCLUDE_PATH")]
    # Not resolved, or it would not show that a link now leads elsewhere.
    return tuple(dict.fromkeys(folder.absolute() for folder in every))


def read_flags(table: Table, key: str) -> tuple[str, ...]:
    flags = table.each(key, str)
    for flag in flags:
        if re.search(rf"[\s';&|<>(){SHELL_LETTERS}]", flag):
            table.fail(
                f"`{key}` has `{flag}`",
                "Give each word as its own string, without quotes or shell characters. "
                "Put macros in `parameters` and folders in `include`.",
            )
    return tuple(standalone(flags, table.file.parent.resolve(), f"{table.place()}: `{key}`"))


def inherited_flags(
    environment: dict[str, str], start: Path
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those that nvcc would put before its command's, and those after. The builder passes them
    itself, since nvlink, nvJitLink and the host compiler read none of these variables."""

    def words_of(name: str) -> list[str]:
        return split_words(environment.get(name, ""), name)

    first, last = (
        tuple(standalone(words_of(name), start.absolute(), name))
        for name in ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")
    )
    return (*(f"-Xptxas={word}" for word in words_of("PTXAS_FLAGS")), *first), last
