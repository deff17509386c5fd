"""A kernel is found and shown by its own name, and no name can drive the terminal."""

import json
import re
import subprocess
import unittest

from reports import report
from support import NVCC, CliTest

RETURN_TYPES = """
#include <type_traits>
namespace mesh {
struct S { int v; __device__ bool operator<(S) const { return true; } };
template <class T> constexpr bool small() { return true; }
template <class T> __global__ std::enable_if_t<small<T>()> called(T*) {}
template <class T> __global__ std::enable_if_t<(sizeof(T) < 8)> less(T*) {}
template <class T> __global__ std::enable_if_t<((sizeof(T) >> 1) > 0)> more(T*) {}
template <class T> __global__ auto arrow(T* p) -> decltype(void(p->v)) {}
template <class T> __global__ auto compared(T* p) -> decltype(*p < *p, void()) {}
template <class T> __global__ std::enable_if_t<noexcept(T())> quiet(T*) {}
template <class T> __global__ std::enable_if_t<__is_pod(T)> plain(T*) {}
template <class F> __global__ std::enable_if_t<small<F>()> each(F) {}
struct Stream {
  void operator<<(int) const { each<<<1, 1>>>([] __device__ {}); }
};
void go(S* s) {
  called<<<1, 1>>>(s); less<<<1, 1>>>(s); more<<<1, 1>>>(s); arrow<<<1, 1>>>(s);
  compared<<<1, 1>>>(s); quiet<<<1, 1>>>(s); plain<<<1, 1>>>(s); Stream{} << 1;
}
}
"""
OWN_NAMES = ("called", "less", "more", "arrow", "compared", "quiet", "plain", "each")


def mangled(*types, parameters="v"):
    return "_Z6launchIJ" + "".join(f"{len(name)}{name}" for name in types) + "EEv" + parameters


class Names(CliTest):
    def first_cells(self, *arguments):
        table = self.callcost(*arguments, "--format=markdown", "--top=0").stdout
        cells = re.findall(r"^\| (.*?) \| sm", table, re.MULTILINE)
        return [cell.replace("\\", "") for cell in cells]

    def test_the_return_type_is_no_part_of_a_name(self):
        (self.folder / "k.cu").write_text(RETURN_TYPES)
        command = [NVCC, "--extended-lambda", "-cubin", "-Xptxas=-v", "k.cu"]
        log = subprocess.check_output(command, cwd=self.folder, stderr=subprocess.STDOUT)
        (self.folder / "k.log").write_bytes(log)
        for name in OWN_NAMES:
            with self.subTest(name):
                (cell,) = self.first_cells("inspect", "k.log", f"--only=mesh::{name}")
                self.assertTrue(cell.startswith(f"mesh::{name}&lt;"), cell)
        kept = self.first_cells("inspect", "k.log", "--exclude=std::*", "--exclude=decltype*")
        self.assertEqual(len(kept), len(OWN_NAMES))

    def test_shortened_names_show_where_they_differ(self):
        wide = "Wide" * 30
        symbols = [
            mangled(wide, first, wide, second, wide, parameters=parameters)
            for first in ("Left", "Right")
            for second in ("Up", "Down")
            for parameters in ("Pf", "Pd")
        ]
        (self.folder / "old.log").write_text("".join(map(report, symbols)))
        (self.folder / "new.log").write_text("".join(report(name, 40) for name in symbols))
        for arguments in (["inspect", "old.log"], ["diff", "old.log", "new.log"]):
            cells = self.first_cells(*arguments)
            parts = {tuple(re.findall("Left|Right|Up|Down|float|double", c)) for c in cells}
            self.assertEqual([len(each) for each in parts], [3] * len(symbols))
            self.assertLess(max(map(len, cells)), 300)
        page = self.callcost("inspect", "old.log", "--html=-").stdout
        labels = re.findall(r"<text[^>]*>(launch[^<]*)</text>", page)
        self.assertEqual(len(set(labels)), len(symbols))

    def test_no_name_or_path_reaches_the_terminal_as_it_is(self):
        unsafe = "\x1b\x07\x7f\x9b\x85\u202e\u2066\u200f\u061c"
        saved = json.dumps(self.result("inspect", "-", input=report("placeholder")))
        path = f"a{unsafe}b.json"
        (self.folder / path).write_text(saved.replace('"placeholder"', json.dumps(f"k{unsafe}z")))
        for options, expect in [
            ([], 0),
            (["--format=markdown"], 0),
            (["--format=csv"], 0),
            (["--json=-"], 0),
            (["--html=-"], 0),
            (["--only=other"], 2),
            ([b"missing\x9b".decode(errors="surrogateescape")], 2),
        ]:
            with self.subTest(options):
                done = self.callcost("inspect", path, *options, expect=expect)
                self.assertEqual(set(done.stdout + done.stderr) & set(unsafe), set())
        self.assertEqual(self.result("inspect", path)["kernels"][0]["name"], f"k{unsafe}z")


if __name__ == "__main__":
    unittest.main()
