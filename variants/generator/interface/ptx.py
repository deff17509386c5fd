"""Which functions and variables a unit's PTX defines, and which of them name which."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

# Only a definition's first line, and the directives between definitions, begin with a full stop.
STATEMENT = re.compile(
    r"^(?=\.)(?!\.(?:maxn|minn|reqn|noreturn|pragma|explicit|maxcl))", re.MULTILINE
)
HEAD = re.compile(
    r"(?:\.(?:visible|weak|common)\s+)?\.(entry|func|const|global)\b"
    r"(?:\s*\([^)]*\)|\s+\.attribute\([^)]*\)|\s+\.\w+|\s+\d+)*\s+([\w$]+)"
)


@dataclass(frozen=True)
class Definition:
    kind: str  # entry, func, const or global
    symbol: str
    text: str

    @property
    def is_zero(self) -> bool:
        """PTX leaves out an initialiser that is all zeros. An empty class has nothing to set."""
        declaration = self.text.partition(";")[0]
        is_empty_class = ".b8" in declaration and declaration.endswith("[1]")
        return self.kind in ("const", "global") and "=" not in declaration and not is_empty_class


def parse_ptx(text: str) -> dict[str, Definition]:
    definitions = {}
    # A comment after one function names the next.
    code = re.sub(r"//.*", "", text.partition("\t.section")[0])
    for statement in STATEMENT.split(code):
        # A function's prototype comes before its body, which then takes its place.
        if head := HEAD.match(statement):
            definitions[head[2]] = Definition(head[1], head[2], statement)
    return definitions


def source_files(text: str) -> dict[int, str]:
    return {
        int(n): name for n, name in re.findall(r'^\s*\.file\s+(\d+)\s+"(.*?)"', text, re.MULTILINE)
    }


def reached(definitions: dict[str, Definition], roots: Iterable[str]) -> list[Definition]:
    """A vtable or a function pointer names its functions, so indirect calls are followed too."""
    symbols = dict.fromkeys(root for root in roots if root in definitions)
    waiting = list(symbols)
    while waiting:
        for word in re.findall(r"[\w$]+", definitions[waiting.pop(0)].text):
            if word in definitions and word not in symbols:
                symbols[word] = None
                waiting.append(word)
    return [definitions[symbol] for symbol in symbols]


def is_only_loaded(variable: Definition, code: list[Definition]) -> bool:
    """Whether nothing stores to a variable or takes its address."""
    use = re.compile(rf"^.*(?<![\w$]){re.escape(variable.symbol)}(?![\w$]).*", re.MULTILINE)
    lines = [line for each in code if each is not variable for line in use.findall(each.text)]
    return all(re.match(r"\s*(@\S+\s+)?ldu?\.", line) for line in lines)
