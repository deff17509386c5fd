"""Includes point one way, as docs/architecture.md says."""

import os
import re
import tempfile
import unittest
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

BASE = {"system", "stats", "model"}
SHARED = {"metrics", "read", *BASE}
BELOW_FEATURES = {"project", "tools", "report", "schedule", *SHARED}
FEATURES = ("experiment", "inspect", "audit", "tune", "host", "phases")
# What each layer may include besides itself. A file belongs to the first folder that holds it.
LAYERS = {
    "analysis/model": set(),
    "analysis/stats": {"model"},
    "analysis/system": {"model"},
    "analysis/read": {"model"},
    "analysis/metrics": {"model"},
    "analysis/report": SHARED,
    "analysis/tools": SHARED,
    "analysis/project": {"tools", "report", *SHARED},
    **{f"analysis/{feature}": BELOW_FEATURES for feature in FEATURES},
    # `phases` checks outputs with the harness's judge, against the built-in workloads' references.
    "analysis/phases": {"harness", "variants", *BELOW_FEATURES},
    # `tune` is an audit whose builds are found by a search.
    "analysis/tune": {"audit", *BELOW_FEATURES},
    "analysis/cli": {*FEATURES, *BELOW_FEATURES},
    "harness/schedule": BASE,
    "harness": {"schedule", *BASE},
    "variants/builder": {"read", "system", "model"},
    "variants": set(),
}
GENERATED = {"installation_paths.hpp", "version.hpp"}
# Only these folders may include the header: it is slow to compile, or ties code to a GPU.
CONFINED = {
    r"CLI/.*": ("analysis/cli/command_line.cpp",),
    r"cuda\.h|cuda_runtime.*|cupti.*": (
        "harness/cuda/",
        "harness/hosts/",
        "harness/phases/",
        "harness/inject/",
    ),
}


def layer_of(file):
    return next((folder for folder in LAYERS if file.is_relative_to(folder)), None)


def faults_of(root, file):
    layer = layer_of(file)
    if not layer:
        yield f"{file} is in no layer"
        return
    # Beside the file, from the top of any project that holds it, or from the include path.
    folders = [*file.parents, Path("analysis"), Path("harness")]
    text = (root / file).read_text()
    for opening, name in re.findall(r'^\s*#\s*include\s*([<"])([^>"]+)', text, re.MULTILINE):
        candidates = (Path(os.path.normpath(folder / name)) for folder in folders)
        header = next((path for path in candidates if (root / path).is_file()), None)
        if header and layer_of(header) != layer:
            name_of_layer = re.sub("^analysis/|^harness/(?=schedule)", "", layer_of(header) or "")
            if name_of_layer not in LAYERS[layer]:
                yield f"{file} includes {header}"
        elif not header and opening == '"' and name not in GENERATED:
            yield f"{file} includes {name}, which is nowhere"
        for pattern, places in CONFINED.items():
            if re.fullmatch(pattern, name) and not str(file).startswith(places):
                yield f"{file} includes {name}"


def faults(root):
    files = [
        file.relative_to(root)
        for folder in ("analysis", "harness", "variants")
        for file in sorted((root / folder).rglob("*"))
        if file.suffix in (".cpp", ".hpp", ".cu", ".cuh")
    ]
    assert files
    return [fault for file in files for fault in faults_of(root, file)]


def types_defined_twice(root):
    """The linker would silently give both the same inline functions."""
    headers = [*(root / "analysis").rglob("*.hpp"), *(root / "harness").rglob("*.hpp")]
    texts = [text for header in headers if "namespace callcost" in (text := header.read_text())]
    names = re.findall(r"^(?:struct|class|enum class) (\w+) [{:]", "".join(texts), re.MULTILINE)
    return sorted(name for name, count in Counter(names).items() if count > 1)


class Includes(unittest.TestCase):
    def test_they_point_one_way(self):
        self.assertEqual(faults(ROOT), [])

    def test_no_two_headers_define_one_type(self):
        self.assertEqual(types_defined_twice(ROOT), [])
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for folder in ("analysis", "harness"):
            (root / folder).mkdir()
            (root / folder / "a.hpp").write_text("namespace callcost {\nstruct Twin {};\n}\n")
        self.assertEqual(types_defined_twice(root), ["Twin"])

    def test_each_way_of_pointing_back_is_found(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in {
            "analysis/cli/c.hpp": '#include "report/r.hpp"\n#include <vector>',
            "analysis/audit/a.hpp": '#include "../inspect/i.hpp"\n#include "report/r.hpp"',
            "analysis/inspect/i.hpp": "",
            "analysis/extra/x.hpp": "",
            "analysis/model/m.hpp": " # include <cli/c.hpp>",
            "analysis/read/r.hpp": '#include "gone.hpp"\n#include <cuda.h>',
            "analysis/report/r.hpp": '#include "audit/a.hpp"\n#include "model/m.hpp"',
            "harness/h.cpp": '#include "report/r.hpp"',
        }.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        self.assertEqual(
            faults(root),
            [
                "analysis/audit/a.hpp includes analysis/inspect/i.hpp",
                "analysis/extra/x.hpp is in no layer",
                "analysis/model/m.hpp includes analysis/cli/c.hpp",
                "analysis/read/r.hpp includes gone.hpp, which is nowhere",
                "analysis/read/r.hpp includes cuda.h",
                "analysis/report/r.hpp includes analysis/audit/a.hpp",
                "harness/h.cpp includes analysis/report/r.hpp",
            ],
        )


if __name__ == "__main__":
    unittest.main()
