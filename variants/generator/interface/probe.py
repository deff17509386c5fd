"""Asks nvcc what a workload's code declares: its kernels, their parameters, and its variables."""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from rewriter.declarations import declarations_of
from rewriter.preprocessor import Compiler, read_program

from interface.debug_info import CONSTANT_MEMORY, GLOBAL_MEMORY, Entry, Type, parse_debug_info
from interface.ptx import Definition, is_only_loaded, parse_ptx, reached, source_files

# Where no GPU is in question. Every CUDA 12 and 13 builds it.
ANY_ARCHITECTURE = "sm_90"
# The namespaces and the prefix by which nvcc keeps the statics of two units apart.
PRIVATE_SCOPE = re.compile(
    r"(\(anonymous namespace\)|callcost_unnamed|_INTERNAL_\w+|_GLOBAL__N_\w+)::"
)
STATIC_PREFIX = re.compile(r"__nv_static_(\d+)_")


@dataclass(frozen=True)
class Probe:
    """Units of CUDA to ask nvcc about. Its methods raise NotPreprocessed if they do not compile."""

    units: dict[str, str]
    roots: tuple[Path, ...]  # the user's files that they hold
    compiler: Compiler
    arch: str

    def run_nvcc(self, folder: Path, *arguments: str) -> None:
        # nvcc passes -I through a shell; the environment carries any path.
        search = {"CPATH": ":".join(map(str, self.compiler.folders))}
        environment = tuple((dict(self.compiler.environment) | search).items())
        command = [self.compiler.nvcc, f"-arch={self.arch}", "-rdc=true", *arguments]
        replace(self.compiler, environment=environment).run(command, folder)

    def ptx_of(self, folder: Path, unit: str, *options: str) -> str:
        (folder / f"{unit}.cu").write_text(self.units[unit], "utf-8", "surrogateescape")
        self.run_nvcc(folder, *self.compiler.flags, *options, "-ptx", "-w", f"{unit}.cu")
        return (folder / f"{unit}.ptx").read_text("utf-8", "surrogateescape")

    def debug_info_of(self, folder: Path, unit: str) -> list[Entry]:
        # The user's flags are left out, since those for ptxas may forbid -G.
        self.run_nvcc(folder, "-G", "-cubin", f"{unit}.ptx")
        # readelf reports CUDA's relocations as errors, and lists everything else.
        listing = subprocess.run(
            ["readelf", "--debug-dump=info", "--wide", folder / f"{unit}.cubin"],
            env=os.environ | {"LC_ALL": "C"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        return parse_debug_info(listing.stdout)

    def initialised_variables(self) -> set[str]:
        """Only the source tells `= 0` from no initialiser."""
        program = read_program(self.roots, self.compiler)
        names = set()
        for each in filter(lambda each: each.is_variable, declarations_of(program)):
            words = [program.words[at] for at in program.outermost(each.specifiers, each.end)]
            for word, following in pairwise(word for word in words if word != "["):
                if word in each.declares and following in ("=", "{", "("):
                    names.add("::".join(filter(None, (*each.scope, word))))
        return names


def demangled(symbols: list[str]) -> dict[str, str]:
    """The names as a user writes them, without parameters."""
    plain = []
    for symbol in symbols:
        prefix = STATIC_PREFIX.match(symbol)
        plain.append(symbol[prefix.end() + int(prefix[1]) + 1 :] if prefix else symbol)
    names = subprocess.check_output(["c++filt", "-p"], input="\n".join(plain), encoding="utf-8")
    return dict(zip(symbols, PRIVATE_SCOPE.sub("", names).splitlines(), strict=True))


@dataclass(frozen=True)
class Function:
    name: str
    entry: Entry
    file: str

    @property
    def parameters(self) -> list[tuple[str, Type]]:
        return [(each.name, Type.of(each)) for each in self.entry.each("formal_parameter")]


@dataclass
class Interface:
    functions: dict[str, Function] = field(default_factory=dict)  # by symbol
    variables: dict[str, Type] = field(default_factory=dict)  # by name
    definitions: dict[str, Definition] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)  # by symbol

    @property
    def kernels(self) -> list[str]:
        return [symbol for symbol, each in self.definitions.items() if each.kind == "entry"]

    def kernels_named(self, wanted: str) -> list[str]:
        """`wanted` may lack its namespaces or its template arguments. Empty, it names them all."""

        def bare(name: str) -> str:
            return "::" + name.partition("<")[0].strip()

        named = [
            k for k in self.kernels if not wanted or bare(self.names[k]).endswith(bare(wanted))
        ]
        spelled = "".join(wanted.split())
        return [k for k in named if "".join(self.names[k].split()).endswith(spelled)] or named


def read_interface(probe: Probe) -> Interface:
    """Debug information gives each type in full, whatever typedefs and macros spell it."""
    interface = Interface()
    declared: list[tuple[Entry, str]] = []
    with tempfile.TemporaryDirectory() as folder:
        for unit in probe.units:
            ptx = probe.ptx_of(Path(folder), unit, "-G")
            interface.definitions |= parse_ptx(ptx)
            files = source_files(ptx)
            declared += [
                (entry, files.get(entry.number("decl_file"), ""))
                for entry in probe.debug_info_of(Path(folder), unit)
                if "MIPS_linkage_name" in entry.attributes
            ]
    symbols = [*interface.definitions, *(entry.symbol for entry, _ in declared)]
    interface.names = demangled(list(dict.fromkeys(symbols)))
    for entry, file in declared:
        name = interface.names[entry.symbol]
        if entry.tag == "subprogram" and "declaration" not in entry.attributes:
            interface.functions[entry.symbol] = Function(name, entry, file)
        elif entry.number("address_class") in (CONSTANT_MEMORY, GLOBAL_MEMORY):
            interface.variables[name] = Type.of(entry)
    return interface


def unset_variables(probe: Probe, kernels: list[str]) -> dict[str, str]:
    """The variables that those kernels read and only the host could set, with their qualifiers.

    The PTX is optimised here, so that a read in dead code does not count.
    """
    interface = Interface()
    with tempfile.TemporaryDirectory() as folder:
        for unit in probe.units:
            interface.definitions |= parse_ptx(probe.ptx_of(Path(folder), unit))
    interface.names = demangled(list(interface.definitions))
    code = reached(interface.definitions, (k for n in kernels for k in interface.kernels_named(n)))
    unset = {
        interface.names[each.symbol]: "__constant__" if each.kind == "const" else "__device__"
        for each in code
        if each.is_zero and (each.kind == "const" or is_only_loaded(each, code))
    }
    initialised = probe.initialised_variables() if unset else set()
    return {name: unset[name] for name in unset if name.partition("<")[0] not in initialised}
