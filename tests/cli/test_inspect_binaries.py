import os
import re
import shutil
import subprocess
import unittest

from builds import SOURCES, build, by_name, line_of, tool
from support import CALLCOST, NVCC, CliTest, toolkit_folder

BUILDS = [
    ("whole", "sm_75"),
    ("rdc", "sm_75"),
    ("whole", "sm_90"),
    ("rdc", "sm_90"),
    ("lto", "sm_90"),
    ("whole", "sm_120"),
    ("rdc", "sm_120"),
]


def dump(binary):
    return tool(os.environ["CUOBJDUMP"], "-res-usage", binary)


def dumped(binary):
    """What cuobjdump says of each kernel: symbol, registers, stack and shared memory."""
    kernel = r"Function (\S+):\s+REG:(\d+) STACK:(\w+) SHARED:(\d+).*CONSTANT\[0\]"
    return sorted(re.findall(kernel, dump(binary)))


def as_dumped(result):
    figures = ("symbol", "registers", "stack_bytes", "shared_bytes")
    return sorted(
        tuple("UNKNOWN" if kernel[key] is None else str(kernel[key]) for key in figures)
        for kernel in result["kernels"]
    )


class MachineCode(CliTest):
    readings = {}

    def read(self, *how):
        if how not in self.readings:
            self.readings[how] = by_name(self.result("inspect", build(*how), "--calls", "--spills"))
        return self.readings[how]

    def each_build(self):
        for boundary, arch in BUILDS:
            yield (
                boundary,
                build(boundary, arch, "-lineinfo"),
                self.read(boundary, arch, "-lineinfo"),
            )

    def test_figures_equal_cuobjdump_and_the_log(self):
        for _, cubin, kernels in self.each_build():
            # Without -rdc, the tools give a recursive kernel's own frame as its stack.
            recursive = kernels["recurses"]
            self.assertIsNone(recursive["stack_bytes"])
            self.assertEqual(
                *(
                    [row for row in rows if row[0] != recursive["symbol"]]
                    for rows in (as_dumped({"kernels": kernels.values()}), dumped(cubin))
                )
            )
            from_dump = self.result("inspect", "-", input=dump(cubin))
            self.assertEqual(as_dumped(from_dump), dumped(cubin))
            logged = by_name(self.result("inspect", cubin.with_suffix(".log")))
            self.assertEqual(len(kernels), 12)
            for name, kernel in kernels.items():
                for key in (
                    "name",
                    "arch",
                    "registers",
                    "stack_bytes",
                    "spill_store_bytes",
                    "spill_load_bytes",
                ):
                    if (name, key) != ("recurses", "stack_bytes"):
                        self.assertEqual(kernel[key], logged[name][key], (cubin, name, key))
                self.assertEqual(*(not k["unbounded_stack"] for k in (kernel, logged[name])), cubin)
            for tiles in kernels["tiles"], logged["tiles"]:
                self.assertEqual(tiles["shared_bytes"] - tiles["reserved_shared_bytes"], 256)

    def test_calls_have_kinds_and_lines(self):
        for boundary, cubin, kernels in self.each_build():
            for name, callee, kind, comment in [
                ("direct", "kept(float)", "user", "kept"),
                ("by_pointer", None, "indirect", "pointer"),
                ("by_virtual", None, "indirect", "virtual"),
                ("prints", "vprintf", "runtime", "printf"),
            ]:
                (call,) = kernels[name]["calls"]
                expected = (callee, kind, str(SOURCES / "kernels.cu"), line_of(comment))
                self.assertEqual(
                    (call["callee"], call["kind"], call["file"], call["line"]), expected, cubin
                )
            self.assertEqual([call["callee"] for call in kernels["allocates"]["calls"]], ["malloc"])
            self.assertEqual({call["kind"] for call in kernels["divides"]["calls"]}, {"helper"})
            across = ["heavy(float, float*)"] if boundary == "rdc" else []
            self.assertEqual(
                [call["callee"] for call in kernels["moved"]["calls"]], [*across, "leaf(float)"]
            )

    def test_the_callee_sets_the_registers_only_across_units(self):
        for boundary, cubin, kernels in self.each_build():
            setter = "heavy(float, float*)" if boundary == "rdc" else "moved(float*)"
            self.assertEqual(kernels["moved"]["registers_set_by"], setter, cubin)
            if boundary == "rdc":
                self.assertEqual(kernels["direct"]["registers_set_by"], "direct(float*)", cubin)

    def test_instructions_count_callees_and_no_padding(self):
        for _, cubin, kernels in self.each_build():
            self.assertEqual(kernels["discards"]["instructions"], 2, cubin)
            self.assertGreater(kernels["moved"]["instructions"], 72, cubin)
            self.assertEqual(
                [name for name in kernels if kernels[name]["work_eliminated"]], ["discards"]
            )

    def test_saves_are_told_from_pressure(self):
        for _, cubin, kernels in self.each_build():
            places = {
                name: {(spill["function"], spill["kind"]) for spill in kernels[name]["spills"]}
                for name in ("crowded", "recurses", "divides", "prints")
            }
            expected = {
                "crowded": {("crowded(float*, int)", "pressure")},
                "recurses": {("descend(int, int*)", "save")},
                "divides": set(),
                "prints": set(),
            }
            self.assertEqual(places, expected, cubin)
            self.assertTrue(all(spill["line"] for spill in kernels["crowded"]["spills"]))

    def test_the_hash_follows_the_code_and_its_constants_alone(self):
        def differing(first, second):
            return [name for name in first if first[name]["code_hash"] != second[name]["code_hash"]]

        for boundary in "whole", "rdc":
            lined = self.read(boundary, "sm_90", "-lineinfo")
            other = self.read(boundary, "sm_90", "-DSCALE=4.0f", "-Dkept=renamed", "-Dleaf=other")
            self.assertEqual(differing(lined, other), ["scales"])
            self.assertIsNone(other["direct"]["calls"][0]["line"])
            self.assertEqual(len({kernel["code_hash"] for kernel in lined.values()}), len(lined))
        whole, lto = (self.read(boundary, "sm_90", "-lineinfo") for boundary in ("whole", "lto"))
        self.assertNotIn("direct", differing(whole, lto))

    def test_the_table_shows_calls_and_spills(self):
        cubin = build("rdc", "sm_90", "-lineinfo")
        text = self.callcost("inspect", cubin, "--calls", "--spills", "--only", "moved").stdout
        self.assertIn("registers are set by heavy(float, float*)", text)
        self.assertRegex(text, rf"user +1 +the kernel +kernels.cu:{line_of('heavy')}\n")
        self.assertRegex(text, r"heavy\(float, float\*\) +call save")


class Containers(CliTest):
    def test_each_is_known_by_content_and_refused_when_cut(self):
        source = self.folder / "k.cu"
        source.write_text("__global__ void fill(int* p) { p[0] = 1; }\nint main() {}\n")
        nvcc = [
            NVCC,
            "-gencode=arch=compute_75,code=sm_75",
            "-gencode=arch=compute_90a,code=sm_90a",
        ]
        libraries = f"-L{toolkit_folder() / 'lib'}"
        for command in [
            [*nvcc, "-fatbin", source, "-o", "fatbin.log"],
            [*nvcc, "-c", "-Xcompiler=-fPIC", source, "-o", "k.o"],
            ["ar", "rc", "static", "k.o"],
            ["ar", "rcT", "thin", "k.o"],
            ["c++", "-shared", "k.o", "-o", "shared"],
            [NVCC, "--no-device-link", "k.o", libraries, "-o", "program"],
        ]:
            tool(*command, cwd=self.folder)
        shutil.copy(self.folder / "k.o", self.folder / "-odd, name")
        for name in "fatbin.log", "k.o", "static", "thin", "shared", "program", "./-odd, name":
            kernels = self.result("inspect", name)["kernels"]
            found = [(kernel["name"], kernel["arch"]) for kernel in kernels]
            self.assertEqual(found, [("fill(int*)", "sm_75"), ("fill(int*)", "sm_90a")], name)

        (self.folder / "link").symlink_to("shared")
        self.assertEqual(len(self.result("inspect", ".")["kernels"]), 14)
        piped = subprocess.check_output(
            [CALLCOST, "inspect", "-"], input=(self.folder / "k.o").read_bytes()
        )
        self.assertIn(b"2 kernels in standard input", piped)

        for name in "fatbin.log", "k.o", "static", "shared", build("whole", "sm_75", "-lineinfo"):
            whole = (self.folder / name).read_bytes()
            for size in 20, len(whole) // 2, len(whole) - 2:
                (self.folder / "cut").write_bytes(whole[:size])
                self.assert_refused(["inspect", "cut"], "cut: ", "truncated")

    def test_a_program_without_kernels(self):
        self.assert_refused(["inspect", CALLCOST], "no kernel's machine code")

    def test_an_object_awaits_its_link_unless_the_program_is_beside_it(self):
        cubin = build("rdc", "sm_90", "-lineinfo")
        self.assertIn(
            "not final", self.callcost("inspect", cubin.with_name("kernels.cubin")).stderr
        )
        (moved,) = self.result("inspect", cubin.parent, "--only", "moved")["kernels"]
        self.assertEqual((moved["source"], moved["awaits_link"]), (str(cubin), False))

    def test_a_library_of_thousands_equals_cuobjdump(self):
        library = next(toolkit_folder().glob("lib*/libcurand.so*"), None)
        if library is None:
            self.skipTest("this toolkit has no cuRAND")
        expected = dumped(library)
        self.assertGreater(len(expected), 1000)
        self.assertEqual(as_dumped(self.result("inspect", library)), expected)


if __name__ == "__main__":
    unittest.main()
