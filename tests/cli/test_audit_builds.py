"""The other ways in which a project comes: Ninja, Meson, and a Makefile recorded by bear."""

import json
import os
import shutil
import sys
import unittest

from projects import (
    ADVANCE,
    FAKE_TRACE,
    FILL,
    SURVEY,
    ProjectTest,
    SmallProject,
    builds_of,
    hashes_of,
    kernels_of,
    snapshot,
)
from support import CliTest


class CMakeWithNinja(ProjectTest):
    def test_unbuilt_targets_are_listed_and_a_failed_unity_build_is_a_row(self):
        self.command(
            *("cmake", "-B", "build", "-GNinja", "-DSECOND=ON", "-DCMAKE_CUDA_FLAGS=-DCLASH"),
            *("-DCMAKE_CUDA_ARCHITECTURES=80-real", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"),
        )
        (self.project / "compile_commands.json").symlink_to("build/compile_commands.json")
        before = snapshot(self.project)
        self.assert_audit_refused(["."], "several CUDA targets", "app, physics or second")
        self.assert_audit_refused(["build", "--target=app", "--", "build/app"], "is not built")
        arguments = ("build", "--target=second", "--only=unity", "--only=no-rdc", "--arch=sm_90")
        result = self.audit(*arguments)
        builds = builds_of(result)
        self.assertEqual([b["status"] for b in builds.values()], ["static", "failed", "static"])
        self.assertRegex(builds["unity"]["reason"], r'"steps" has already been defined')
        self.assertEqual({k["arch"] for k in builds["as-built"]["kernels"]}, {"sm_90"})
        self.assertIsNone(result["agrees_with_binary"])
        self.assertIn("makes no machine code for sm_90", result["text"])
        self.assertEqual(self.audit(*arguments)["compiler_seconds"], 0)
        self.assertEqual(snapshot(self.project), before)


class Meson(ProjectTest):
    def test_it_agrees_with_the_binary_and_its_lto_lines_work(self):
        (self.project / "physics/forces.cpp").rename(self.project / "physics/forces.cu")
        self.command(os.environ["MESON"], "setup", "the build")
        self.command("ninja", "-C", "the build")
        before = snapshot(self.project)
        arguments = ("the build", "--only=lto", "--", *FAKE_TRACE, "{}", "the build/app")
        result = self.audit(*arguments, program=self.with_fake_gpu())
        self.assertEqual(snapshot(self.project), before)
        self.assertIs(result["agrees_with_binary"], True)
        lto = builds_of(result)["lto"]
        self.assertEqual((lto["status"], lto["output_differences"]), ("measured", []))
        self.assertEqual(kernels_of(lto)[ADVANCE]["code_change"], "changed")
        self.assert_patch_gives("lto", ["the build"], "the build/app", "ninja", "-C", "the build")


class Bear(ProjectTest):
    FLAGS = "FLAGS=-gencode arch=compute_90,code=sm_90 -fmad=false"

    def test_each_program_gets_its_own_objects_and_its_lines_work(self):
        self.command("bear", "--", "make", self.FLAGS, "app", "thick")
        before = snapshot(self.project)
        self.assert_audit_refused(["compile_commands.json"], "app or thick")
        thick = self.audit(".", "--target=thick", "--only=as-built")
        result = self.audit(".", "--target=app", "--only=lto", "--only=unity")
        self.assertEqual(snapshot(self.project), before)
        self.assertEqual([r["agrees_with_binary"] for r in (thick, result)], [True, True])
        builds = builds_of(result)

        against = builds_of(self.audit(".", "--target=app", "--against=thick"))
        self.assertEqual(hashes_of(against["against"]), hashes_of(thick["builds"][0]))
        self.assertEqual(
            {name: k["code_change"] for name, k in kernels_of(against["as-built"]).items()},
            {ADVANCE: "changed", FILL: "same", SURVEY: "same"},
        )

        # LTO forgets -fmad=false unless the link says it again.
        self.assertEqual(hashes_of(builds["lto"])[ADVANCE], hashes_of(builds["unity"])[ADVANCE])
        self.assertIn("Compile unity.cu with the flags of main.cu", result["text"])
        self.assert_patch_gives("lto", [".", "--target=app"], "app", "make", "-B", self.FLAGS)


class SharedLibrary(SmallProject):
    def test_each_build_takes_the_place_of_the_library_however_it_is_loaded(self):
        self.write(
            {
                "k.cu": '#include <cstdio>\n#include <fstream>\n__global__ void k() {}\nextern "C" '
                'void go() { k<<<1, 1>>>(); std::ifstream maps("/proc/self/maps"); std::string m;\n'
                "getline(maps, m, char());\n"
                'puts(m.find("our cache") == m.npos ? "own" : "copy"); }\n',
                "start.cc": 'extern "C" void go();\nint main() { go(); }\n',
            }
        )
        self.record("nvcc", "-arch=sm_90", "-Xcompiler=-fPIC", "-shared", "k.cu", "-o", "libk.so")
        self.command("g++", "start.cc", "-L.", "-lk", "-Wl,-rpath,$ORIGIN,--disable-new-dtags")
        shutil.copy(self.project / "libk.so", self.project / "installed.so")
        options = ("../build.json", "--only=as-built", "--seconds=0", "--", *FAKE_TRACE, "{}")
        fake = self.with_fake_gpu()
        by_python = (sys.executable, "-Sc", "import ctypes; ctypes.CDLL('./installed.so').go()")
        for command in (["./a.out"], by_python):
            result = self.audit(*options, *command, program=fake)
            self.assertEqual((result["target"], result["agrees_with_binary"]), ("libk.so", True))
            self.assertEqual(
                result["builds"][0]["output_differences"], ["standard output has 6 bytes, not 5"]
            )
        self.assert_audit_refused([*options, "/bin/true"], "did not load", program=fake)


class LongNames(ProjectTest):
    def test_a_link_whose_sources_make_a_name_too_long_for_a_file(self):
        entries = []
        for name in "ab":
            file = f"{name * 130}.cu"
            text = f"__global__ void {name}() {{}}\nvoid go_{name}() {{ {name}<<<1, 1>>>(); }}\n"
            (self.project / file).write_text(text)
            entries += [{"directory": ".", "file": file, "command": f"nvcc -dc {file}"}]
        (self.project / "compile_commands.json").write_text(json.dumps(entries))
        (build,) = self.audit(".", "--only=as-built")["builds"]
        self.assertEqual(list(kernels_of(build)), ["a()", "b()"])


class BadBuilds(CliTest):
    def test_each_is_refused_with_its_cause(self):
        def entry(command):
            return json.dumps([{"directory": ".", "file": "k.cu", "command": command}])

        (self.folder / "loop.rsp").write_text("--options-file loop.rsp")
        self.assert_refused(["audit", "absent"], "absent does not exist")
        self.assert_refused(["audit", "."], "holds no build", "callcost record")
        for text, cause in [
            ('[{"directory": ', "is not whole UTF-8 JSON"),
            ("{}", "is not a compile database"),
            ("[" * 1000, "nests deeper"),
            ('[{"directory": "."}]', "entry 1 of"),
            ("[]", "is compiled by nvcc"),
            (entry("clang++ -c k.cu"), "compiles CUDA with clang"),
            ("all: app", "neither a recorded build nor a compile database"),
            (entry("nvcc -optf loop.rsp -c k.cu"), "more than 16 deep"),
            (entry("/absent/nvcc -c k.cu"), "/absent/nvcc, which is not on this machine"),
        ]:
            with self.subTest(text[:60]):
                (self.folder / "compile_commands.json").write_text(text)
                self.assert_refused(["audit", "."], cause)

    def test_one_command_that_compiles_and_links_a_whole_program(self):
        (self.folder / "k.cu").write_text(
            "__device__ __noinline__ float f(float x) { return sinf(x); }\n"
            "__global__ void k(int* p) { *p = f(*p); }\nint main() {}\n"
        )
        words = [shutil.which(os.environ["NVCC"]), "-arch=sm_90", "--keep", "k.cu", "-o", "k"]
        text = json.dumps([{"directory": str(self.folder), "file": "k.cu", "arguments": words}])
        (self.folder / "compile_commands.json").write_text("\ufeff" + text)
        builds = self.result("audit", ".", "--build-dir", "cache")["builds"]
        self.assertEqual([b["status"] for b in builds], ["static", *["skipped"] * 3, "static"])
        self.assertEqual(list(kernels_of(builds[0])), ["k(int*)"])
        own, relocatable = (build["kernels"][0] for build in (builds[0], builds[-1]))
        self.assertEqual((builds[-1]["name"], relocatable["code_change"]), ("rdc", "changed"))
        self.assertGreater(relocatable["registers"], own["registers"])
        self.assertEqual(
            sorted(os.listdir(self.folder)), ["cache", "compile_commands.json", "k.cu"]
        )

        (self.folder / "compile_commands.json").write_text(text.replace("sm_90", "sm_20"))
        self.assert_refused(["audit", ".", "--build-dir", "cache"], "sm_20", "give --arch")
        moved = self.result("audit", ".", "--build-dir", "cache", "--arch", "sm_90")
        self.assertEqual(moved["builds"][0]["kernels"], builds[0]["kernels"])


if __name__ == "__main__":
    unittest.main()
