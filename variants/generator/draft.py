"""Prints an experiment for a user's CUDA file, drafted from its kernel's parameters."""

import argparse
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from interface.descriptions import draft_keys, draft_symbol
from interface.probe import (
    ANY_ARCHITECTURE,
    Function,
    Interface,
    Probe,
    demangled,
    read_interface,
    unset_variables,
)
from interface.ptx import reached
from rewriter.files import reached_headers
from rewriter.preprocessor import Compiler, NotPreprocessed
from rewriter.program import UnsupportedSource
from rewriter.syntax import fill
from settings import UNFILLED, ExperimentError, read_text, suggest

MOST_NAMED = 20


@dataclass(frozen=True)
class Callee:
    name: str
    file: str  # as the experiment names it


def reached_functions(interface: Interface, kernel: str) -> list[Function]:
    """The largest first, since those are the ones worth a boundary."""
    code = reached(interface.definitions, [kernel])
    if any(".callprototype" in each.text for each in code):
        vtables = [symbol for symbol in interface.definitions if symbol.startswith("_ZTV")]
        code = reached(interface.definitions, [kernel, *vtables])
    symbols = []
    for definition in sorted(code, key=lambda each: -len(each.text)):
        if function := interface.functions.get(definition.symbol):
            # Even -G inlines a function that is marked __forceinline__.
            inlined = (each.follow("abstract_origin") for each in function.entry.descendants())
            symbols += [definition.symbol, *(each.symbol for each in inlined)]
    return [interface.functions[s] for s in symbols if s in interface.functions and s != kernel]


def find_callees(interface: Interface, kernel: str, files: dict[Path, str]) -> list[Callee]:
    """`files` are the user's own, each with the name that the experiment has for it."""
    callees = [
        Callee(re.sub(r"(?<!operator)<.*>$", "", each.name), files[path])
        for each in reached_functions(interface, kernel)
        if (path := Path(each.file).resolve()) in files
    ]
    code = "".join(each.text for each in reached(interface.definitions, [kernel]))
    elsewhere = set(re.findall(r"^\s*(_Z\w+),", code, re.MULTILINE)) - set(interface.definitions)
    callees += [Callee(name, UNFILLED) for name in demangled(sorted(elsewhere)).values()]
    return list(dict.fromkeys(callees))


def choose_kernel(interface: Interface, source: Path, entry: str) -> str:
    kernels = interface.kernels_named(entry)
    names = [interface.names[symbol] for symbol in kernels or interface.kernels]
    if not names:
        raise ExperimentError(
            f"{source} has no kernel.\nIf it is a template, name it in full: --entry 'k<float>'."
        )
    if not kernels:
        raise ExperimentError(f"{source} has no kernel `{entry}`.\n{suggest(entry, names)}")
    if kernels[1:]:
        raise ExperimentError(
            f"the kernels of {source} are {', '.join(names)}.\nName one with --entry."
        )
    return kernels[0]


def draft_experiment(options: argparse.Namespace) -> str:
    source, folder = options.source.resolve(), options.folder.resolve()
    read_text(options.source)
    homes = list(dict.fromkeys([source.parent, *(path.resolve() for path in options.include)]))
    unit = fill("draft/unit.cu.j2", source=source, entry=options.entry)
    flags = (f"-arch={ANY_ARCHITECTURE}", *options.flag)
    compiler = Compiler(options.nvcc, "cuda", flags, (), tuple(homes), ())
    probe = Probe({"draft": unit}, (source,), compiler, ANY_ARCHITECTURE)
    try:
        interface = read_interface(probe)
        symbol = choose_kernel(interface, options.source, options.entry)
        kernel = interface.functions[symbol]
        unset = unset_variables(probe, [kernel.name])
    except (NotPreprocessed, UnsupportedSource) as error:
        said = [line for line in str(error).splitlines() if "error" in line][:3]
        raise ExperimentError(
            f"{options.source} does not compile:\n"
            + "\n".join(said or [str(error)[:500]])
            + "\nGive its headers' folders with --include, and its macros with --flag=-DNAME."
        ) from None
    headers = reached_headers(source, tuple(homes))
    files = {path: os.path.relpath(path, folder) for path in headers}
    callees = find_callees(interface, symbol, files | {source: options.source.name})
    arguments = [
        (draft_keys(name or f"parameter_{number}", declared), f"{declared} {name}".strip())
        for number, (name, declared) in enumerate(kernel.parameters, start=1)
    ]
    return fill(
        "draft/experiment.toml.j2",
        todo=UNFILLED,
        workload=re.sub(
            r"\W", "_", kernel.name.partition("<")[0].rpartition("::")[2], flags=re.ASCII
        ).strip("_")[:64],
        file=options.source.name,
        entry=kernel.name,
        include=[os.path.relpath(home, folder) for home in homes if headers or options.include],
        flags=options.flag,
        callees=callees[:MOST_NAMED],
        arguments=arguments,
        symbols=[draft_symbol(name, interface.variables.get(name)) for name in unset],
        other_kernels=[interface.names[each] for each in interface.kernels if each != symbol],
        has_scratch=any("scratch = " in keys for keys, _ in arguments),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True, help="the experiment's")
    parser.add_argument("--entry", default="")
    parser.add_argument("--include", type=Path, action="append", default=[])
    parser.add_argument("--flag", action="append", default=[])
    parser.add_argument("--nvcc", required=True)
    try:
        sys.stdout.buffer.write(draft_experiment(parser.parse_args()).encode())
    except ExperimentError as error:
        print(error, file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
