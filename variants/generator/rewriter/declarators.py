"""The parts that declarations are made of: names, types, attributes and parameters."""

from dataclasses import dataclass

from rewriter.program import Program, is_identifier

FUNDAMENTAL = {
    *("void", "bool", "char", "wchar_t", "short", "int", "long", "signed", "unsigned"),
    *("float", "double", "auto", "__int128"),
}
CLASS_KEYS = {"struct", "class", "union", "enum"}
CV = {"const", "volatile", "__restrict__", "__restrict"}
INLINING = {
    *("inline", "__inline", "__inline__", "__forceinline__", "__noinline__", "__inline_hint__"),
}
SPACES = {"__device__", "__host__", "__global__", "__constant__", "__shared__", "__managed__"}
# They say something of what is declared, and are no part of its type.
SPECIFIERS = {
    *INLINING,
    *SPACES,
    *("static", "extern", "constexpr", "consteval", "constinit", "virtual", "explicit", "friend"),
    *("typedef", "mutable", "register", "thread_local", "__grid_constant__", "__extension__"),
}
KERNEL_ATTRIBUTES = {"__launch_bounds__", "__maxnreg__", "__cluster_dims__"}
ATTRIBUTES = {*KERNEL_ATTRIBUTES, "__attribute__", "__declspec", "alignas", "__align__", "_Pragma"}
TYPE_OF = {"decltype", "typeof", "__typeof__"}
KEYWORDS = {
    *(FUNDAMENTAL | CLASS_KEYS | CV | SPECIFIERS | ATTRIBUTES | TYPE_OF),
    *("typename", "template", "using", "namespace", "operator", "static_assert", "noexcept"),
    *("return", "if", "else", "for", "while", "do", "switch", "case", "default", "break"),
    *("continue", "goto", "new", "delete", "sizeof", "alignof", "this", "true", "false"),
    *("nullptr", "asm", "__asm__", "requires", "throw", "try", "catch", "and", "or", "not"),
    *("static_cast", "const_cast", "reinterpret_cast", "dynamic_cast"),
}


def is_name(word: str) -> bool:
    return word not in KEYWORDS and is_identifier(word)


def after_attribute(program: Program, at: int) -> int:
    """`at` itself where no attribute starts there."""
    word, following = program.words[at : at + 2]
    if word == following == "[":
        return program.after(at)
    if following == "(" and (word in ATTRIBUTES or word == "explicit"):
        return program.after(at + 1)
    return at + 1 if word.startswith("_Pragma(") else at


def is_comparison(program: Program, at: int) -> bool:
    """Whether a `<` follows what is no template: in `template <int N, enable_if_t<N < 8>>`, N."""
    words = program.words
    earlier = at - 2
    while earlier > 0 and words[earlier] not in (";", "{", "}"):
        if words[earlier] == words[at - 1] and words[earlier - 1] in {*FUNDAMENTAL, "size_t"}:
            return True
        earlier -= 1
    return not is_identifier(words[at - 1])


def after_angle(program: Program, opening: int) -> int:
    """Past the `>` that closes it, or `opening` itself where that is a comparison."""
    words = program.words
    depth, at = 0, opening
    nearest = (program.size, opening)
    while words[at] not in (";", ")", "]", "}", ""):
        if words[at] == "{" and ";" in words[at : program.partner[at]]:
            break
        if words[at] == "<" and (at == opening or not is_comparison(program, at)):
            depth += 1
        elif words[at] == ">":
            depth -= 1
            nearest = min(nearest, (depth, at + 1))
            if depth == 0:
                break
        at = program.after(at)
    # Where it never closes, one of the inner `<` was a comparison.
    return nearest[1]


@dataclass(frozen=True)
class Name:
    """As in `a::B<T>::last<U>`."""

    start: int
    qualifiers: tuple[str, ...]
    templated_qualifiers: int  # how many of those have template arguments
    last: str
    span: range  # of `last`
    end: int


def operator_at(program: Program, at: int) -> tuple[str, int]:
    words = program.words
    end = at + 3 if words[at + 1] in "([" else at + 2
    if is_identifier(words[at + 1]) or words[at + 1] == "::":
        end = program.find(("(", ";"), at, program.size)
        return " ".join(words[at:end]), end
    while words[end] in (">", ">=", "*") and not program.is_spaced[end]:
        end += 1
    return "".join(words[at:end]), end


def name_at(program: Program, start: int) -> Name:
    words = program.words
    qualifiers: list[str] = []
    templated = 0
    at = start + (words[start] == "::")
    while True:
        at += words[at] == "template"
        stop = at + 1 + (words[at] == "~")
        last = "".join(words[at:stop])
        if last == "operator":
            last, stop = operator_at(program, at)
        end = after_angle(program, stop) if words[stop] == "<" else stop
        if words[end] != "::" or words[end + 1] == "*":
            return Name(start, tuple(qualifiers), templated, last, range(at, stop), end)
        qualifiers.append(last)
        templated += end > stop
        at = end + 1


def after_type(program: Program, at: int) -> int | None:
    words = program.words
    has_type = False
    while True:
        word = words[at]
        if (end := after_attribute(program, at)) > at:
            at = end
        elif word in TYPE_OF and words[at + 1] == "(":
            at, has_type = program.after(at + 1), True
            at = name_at(program, at).end if words[at] == "::" else at
        elif word in FUNDAMENTAL:
            at, has_type = at + 1, True
        elif word in SPECIFIERS or word in CV or word in CLASS_KEYS or word == "typename":
            at += 1
        elif not has_type and (is_name(word) or word == "::"):
            at, has_type = name_at(program, at).end, True
        else:
            return at if has_type else None


def declared_at(program: Program, at: int) -> int:
    """From the end of a type to where the name is, or would be: past `*const`, `(&` or `C::*`."""
    words = program.words
    while True:
        is_grouping = words[at] == "(" and words[at + 1] in ("*", "&", "&&")
        if words[at] in ("*", "&", "&&", "...") or words[at] in CV or is_grouping:
            at += 1
        elif words[(first := at + (words[at] == "(")) + 1 : first + 3] == ["::", "*"]:
            at = first + 3
        else:
            return at


def split_list(program: Program, start: int, stop: int) -> list[range]:
    """The items that commas part."""
    items = []
    first = at = start
    while at < stop:
        if program.words[at] == ",":
            items.append(range(first, at))
            first = at + 1
        elif program.words[at] == "<" and not is_comparison(program, at):
            end = after_angle(program, at)
            at = end - 1 if at < end <= stop else at
        at = program.after(at)
    return [*items, range(first, stop)] if first < stop else items


@dataclass(frozen=True)
class Parameter:
    """Of a function or of a template."""

    span: range  # without its default
    default: range  # from the `=`
    name_at: int  # or where a name would go
    name: str
    is_pack: bool


def parameter_in(program: Program, item: range, is_of_template: bool) -> Parameter:
    words = program.words
    at = after_angle(program, item.start + 1) if words[item.start] == "template" else item.start
    is_type = is_of_template and words[at] in ("typename", "class")
    if is_type and words[at + 1] != "::" and words[at + 2] not in ("::", "<"):
        at += 1
    else:
        at = after_type(program, at) or at
    at = min(declared_at(program, at), item.stop)
    name = words[at] if at < item.stop and is_name(words[at]) else ""
    equals = next((each for each in range(at, item.stop) if words[each] == "="), item.stop)
    span = range(item.start, equals)
    return Parameter(span, range(equals, item.stop), at, name, words[at - 1] == "...")


def parameters_in(program: Program, opening: int) -> list[Parameter]:
    """Between a `(` or a template's `<` and its match."""
    is_of_template = program.words[opening] == "<"
    end = after_angle(program, opening) if is_of_template else program.after(opening)
    if program.words[opening + 1 : end - 1] == ["void"]:
        return []
    items = split_list(program, opening + 1, end - 1)
    return [parameter_in(program, item, is_of_template) for item in items]
