"""embed.py FUNCTION FILE: prints a C++ function that gives the file's bytes."""

import sys
from pathlib import Path

function, file = sys.argv[1:]
content = Path(file).read_bytes()
literal = "".join(f"\\{byte:o}" for byte in content)
print("#include <string_view>")
print('#pragma GCC diagnostic ignored "-Woverlength-strings"')
print("namespace callcost {")
print(f'std::string_view {function}() {{ return {{"{literal}", {len(content)}}}; }}')
print("}")
