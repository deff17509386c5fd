"""Cuts a program into what its namespaces and classes declare. Function bodies stay whole.

It knows C++'s syntax and none of its types. What it misreads, the compiler or the check of the
machine code will show.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache

from rewriter.declarators import (
    CLASS_KEYS,
    TYPE_OF,
    Name,
    after_angle,
    after_attribute,
    declared_at,
    is_name,
    name_at,
    split_list,
)
from rewriter.program import Program

Scope = tuple[str, ...]


class Kind(Enum):
    FUNCTION = auto()
    VARIABLE = auto()
    TYPE = auto()  # or an alias, or a using-declaration
    NAMESPACE = auto()  # or `extern "C" {`
    OTHER = auto()


@dataclass(eq=False)
class Declaration:
    """Indices of tokens, in order, in `template <...> __device__ T name(...) const {...}`."""

    kind: Kind
    scope: Scope  # the namespaces and classes that it belongs to, but for inline namespaces
    parent: "Declaration | None"  # the class or namespace in whose braces it stands
    start: int
    templates: list[int] = field(default_factory=list)  # each `<`
    specifiers: int = 0
    name: Name | None = None
    parameters: int = 0
    body: int = 0  # its `{`, or a constructor's `:`; 0 where it has none
    end: int = 0
    head: set[str] = field(default_factory=set)  # the words before its name, outside brackets
    declares: list[str] = field(default_factory=list)
    is_instantiation: bool = False
    is_variable: bool = False  # as `struct {...} x;` is, besides being a type
    has_bases: bool = False

    @property
    def span(self) -> range:
        return range(self.start, self.end)

    @property
    def owner(self) -> "Declaration | None":
        """The class in whose braces it stands."""
        return self.parent if self.parent and self.parent.kind is Kind.TYPE else None

    @property
    def full_name(self) -> Scope:
        return (*self.scope, *self.declares[:1])

    @property
    def is_templated(self) -> bool:
        return bool(self.templates or (self.owner and self.owner.is_templated))


class Scanner:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.words = program.words
        self.found: list[Declaration] = []
        self.scopes: dict[str, list[Scope]] = {}  # of each class and namespace, by its last name

    def scan(self, at: int, stop: int, scope: Scope, parent: Declaration | None) -> None:
        while at < stop:
            word = self.words[at]
            if word in ("public", "private", "protected", ":", ";") or word.startswith("_Pragma("):
                at += 1
            elif word == "_Pragma":
                at = max(after_attribute(self.program, at), at + 1)
            else:
                self.found.append(each := Declaration(Kind.OTHER, scope, parent, at))
                if not self.read_namespace(each):
                    self.read_prefixes(each)
                    self.read_head(each, stop)
                at = each.end = min(max(each.end, at + 1), stop)

    def read_body(self, each: Declaration, opening: int, scope: Scope) -> None:
        if scope:
            self.scopes.setdefault(scope[-1], []).append(scope)
        each.body = opening
        self.scan(opening + 1, self.program.partner[opening], scope, each)

    def read_namespace(self, each: Declaration) -> bool:
        first, second, third = self.words[each.start : each.start + 3]
        is_linkage = first == "extern" and second.startswith('"') and third == "{"
        if not is_linkage and first != "namespace" and (first, second) != ("inline", "namespace"):
            return False
        opening = self.program.find(("{", "="), each.start, self.program.size)
        if self.words[opening] != "{":
            return False
        names = [self.words[at] for at in self.program.outermost(each.start, opening)]
        each.kind, each.end = Kind.NAMESPACE, self.program.after(opening)
        each.declares = list(filter(is_name, names))
        is_transparent = first == "inline"
        self.read_body(each, opening, each.scope + (() if is_transparent else (*each.declares,)))
        return True

    def read_prefixes(self, each: Declaration) -> None:
        """Those that must stay in front of any specifier."""
        words, at = self.words, each.start
        while True:
            if words[at : at + 2] == ["template", "<"]:
                each.templates.append(at + 1)
                at = max(after_angle(self.program, at + 1), at + 2)
            elif words[at] == "template" or words[at : at + 2] == ["extern", "template"]:
                each.is_instantiation = True
                at += 1
            elif words[at] == "extern" and words[at + 1].startswith('"'):
                at += 2
            elif words[at : at + 2] == ["[", "["]:
                at = self.program.after(at)
            elif words[at] in ("requires", "&&", "||"):
                at += 1
                at = self.program.after(at) if words[at] == "(" else name_at(self.program, at).end
            else:
                each.specifiers = at
                return

    def resolved(self, scope: Scope, qualifiers: Scope) -> Scope:
        """A using-directive may have brought the class into view from any namespace."""
        known = self.scopes.get(qualifiers[-1], []) if qualifiers else []
        nearest = [scope[:depth] + qualifiers for depth in range(len(scope), -1, -1)]
        anywhere = [each for each in known if each[-len(qualifiers) :] == qualifiers]
        return next((each for each in nearest if each in known), [*anywhere, nearest[0]][0])

    def read_head(self, each: Declaration, stop: int) -> None:
        program, words = self.program, self.words
        at = each.specifiers
        names: list[Name] = []  # since the last class key
        while at < stop and words[at] not in (";", "=", ","):
            word = words[at]
            is_class = bool(each.head & CLASS_KEYS) and not each.body and len(names) < 2
            if (end := after_attribute(program, at)) > at:
                at = end
            elif word in TYPE_OF or word in ("static_assert", "asm"):
                at = program.after(at + 1)
            elif word in ("::", "~", "operator") or (is_name(word) and word != "final"):
                names.append(name_at(program, at))
                at = names[-1].end
            elif word == "(" and is_name(words[at + 1]) and words[at + 2 : at + 4] == [")", "("]:
                names.append(name_at(program, at + 1))
                return self.read_function(each, names[-1], at + 3, stop)
            elif word == "(" and (inner := declared_at(program, at)) > at:
                names.append(name_at(program, inner))
                break
            elif word == "(" and names and "typedef" not in each.head and self.is_declarator(at):
                return self.read_function(each, names[-1], at, stop)
            elif word == ":" and is_class:
                each.has_bases = True
                at = program.find(("{", ";"), at, stop)
            elif word == "{" and is_class:
                self.read_class(each, names[0] if names else None, at)
                names, at = [], program.after(at)
            elif word in ("(", "{", ":"):
                break
            else:
                each.head.add(word)
                at = program.after(at)
        each.end = program.find((";",), at, stop) + 1
        self.name_the_rest(each, names, at)

    def is_declarator(self, opening: int) -> bool:
        """`x(1, 2)` is a variable."""
        return self.words[opening + 1][0] not in "0123456789\"'-.{"

    def read_class(self, each: Declaration, name: Name | None, opening: int) -> None:
        each.kind, each.name = Kind.TYPE, name
        if name:
            each.scope = self.resolved(each.scope, name.qualifiers)
            each.declares.append(name.last)
        if "enum" not in each.head:
            # `typedef struct {...} Name;` is known by that name.
            alias = self.words[self.program.after(opening)]
            own = name.last if name else alias if is_name(alias) else ""
            self.read_body(each, opening, (*each.scope, own))
            return
        each.body = opening
        if not each.head & {"class", "struct"}:
            items = split_list(self.program, opening + 1, self.program.partner[opening])
            each.declares += [self.words[item.start] for item in items]

    def name_the_rest(self, each: Declaration, names: list[Name], at: int) -> None:
        if not names or each.head >= {"using", "namespace"}:
            return
        is_alias = bool(each.head & {"typedef", "using", "namespace"})
        is_forward = bool(each.head & CLASS_KEYS) and not each.body and len(names) == 1
        each.kind = Kind.TYPE if is_alias or is_forward or each.body else Kind.VARIABLE
        each.is_variable = not is_alias and not is_forward
        each.name = each.name or names[-1]
        each.declares.append(names[-1].last)
        if self.words[at] in ("=", ",", "{") and "using" not in each.head:
            for item in split_list(self.program, at, each.end - 1)[1:]:
                each.declares.append(self.words[declared_at(self.program, item.start)])

    def read_function(self, each: Declaration, name: Name, opening: int, stop: int) -> None:
        program, words = self.program, self.words
        each.kind, each.name, each.parameters = Kind.FUNCTION, name, opening
        each.declares = [name.last]
        if "friend" in each.head:
            outer = each
            while outer.owner:
                outer = outer.owner
            each.scope = outer.scope
        each.scope = self.resolved(each.scope, name.qualifiers)
        at = program.after(opening)
        while at < stop and words[at] not in ("{", ":", ";", "="):
            at = max(after_angle(program, at), at + 1) if words[at] == "<" else program.after(at)
        if words[at] not in ("{", ":"):
            each.end = program.find((";",), at, stop) + 1
            return
        each.body = at
        # In a constructor's initialisers, the braces of `x{1}` follow a name.
        while at < stop and not (
            words[at] == "{" and (at == each.body or words[at - 1] in ")}...")
        ):
            at = program.after(at)
        each.end = program.after(at)


@cache
def declarations_of(program: Program) -> list[Declaration]:
    """In the order in which they begin, so a class comes before its members."""
    scanner = Scanner(program)
    scanner.scan(0, program.size, (), None)
    return scanner.found
