"""A patch, applied and built by the project's own build system, gives the audited machine code."""

import json
import os
import unittest

from projects import TWO_UNITS, SmallProject, builds_of, calls_in

GENCODE = "-gencode code=sm_80,arch=compute_80 -Xptxas -dlcm=cg"
SOLO = (
    "__global__ void solo(double* p) { *p = pow(*p, p[1]) / sin(*p) * SCALE; }\n"
    "int launches;\nvoid go(double* p) { ++launches; solo<<<1, 1>>>(p); }\n"
)


def cmake_lists(version, lines):
    return (
        f"cmake_minimum_required(VERSION {version})\nproject(p CUDA CXX)\n{lines}\n"
        "set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES 80)"
    )


class OldCMake(SmallProject):
    def test_lto_with_commas_in_a_file_from_windows(self):
        options = "target_compile_options(app PRIVATE -Xptxas=-v,--warn-on-spills -fmad=false)"
        text = cmake_lists("3.10", f"add_executable(app main.cu f.cu)\n{options}")
        self.write(TWO_UNITS | {"CMakeLists.txt": "\ufeff" + text.replace("\n", "\r\n")})
        self.command("cmake", "-B", "b", "-G", "Ninja", "-DCMAKE_NINJA_FORCE_RESPONSE_FILE=1")
        self.assert_patch_gives("lto", ["b"], "b/app", "cmake", "--build", "b")
        text = (self.project / "CMakeLists.txt").read_bytes()
        self.assertEqual((text[:6], text.count(b"\n")), (b"\xef\xbb\xbfset", text.count(b"\r\n")))


class MultiConfig(SmallProject):
    def test_no_rdc_keeps_the_properties_of_the_configuration_that_was_built(self):
        lines = (
            "add_library(app SHARED main.cu f.cu solo.cu)\n"
            "target_compile_options(app PRIVATE $<$<CONFIG:Debug>:-G> -DSCALE=3)"
        )
        self.write(TWO_UNITS | {"solo.cu": SOLO, "CMakeLists.txt": cmake_lists("3.20", lines)})
        self.command("cmake", "-B", "b", "-G", "Ninja Multi-Config")
        self.assert_audit_refused(["b"], "none is built", "Debug, RelWithDebInfo or Release")
        self.assert_audit_refused(["b", "--config=Fast"], "no configuration Fast")
        build = ("cmake", "--build", "b", "--config", "Release")
        self.command(*build)
        result = self.assert_patch_gives("no-rdc", ["b"], "b/Release/libapp.so", *build)
        self.assertIs(result["agrees_with_binary"], True)


class CMakeWithWrapper(SmallProject):
    def test_lto_reaches_nvcc_past_a_script_that_knows_no_such_flag(self):
        wrapper = """#!/bin/bash
for word; do case $word in *lto*) exit 1 ;; -c) language=-x=cu ;; esac; done
exec nvcc -forward-unknown-opts -arch=sm_80 -rdc=true $language "$@"
"""
        lists = (
            "cmake_minimum_required(VERSION 3.16)\nproject(p CXX)\n"
            "add_library(lib STATIC f.cpp)\nadd_executable(app main.cpp)\n"
            "target_link_libraries(app lib)\n"
        )
        sources = {name.replace(".cu", ".cpp"): text for name, text in TWO_UNITS.items()}
        self.write(sources | {"wrapper": wrapper, "CMakeLists.txt": lists})
        self.command(
            *("cmake", "-B", "b", f"-DCMAKE_CXX_COMPILER={self.project / 'wrapper'}"),
            *("-DCMAKE_CXX_COMPILER_ID_RUN=1", "-DCMAKE_CXX_COMPILER_FORCED=1"),
        )
        self.assert_audit_refused(["b"], "is compiled by nvcc", "callcost record")
        self.record("cmake", "--build", "b")
        self.assert_patch_gives("lto", ["../build.json"], "b/app", "cmake", "--build", "b")


class MakeWithDeviceLink(SmallProject):
    def test_lto_reaches_a_recursive_make_and_a_rule_of_several_commands(self):
        self.write(
            TWO_UNITS
            | {
                "host.cpp": "int host() { return 1; }\n",
                "top.mk": "all: ; $(MAKE) -f inner.mk",
                "inner.mk": "NVCC = nvcc -arch=compute_80 -code=sm_80\napp:\n"
                "\t$(NVCC) -Xptxas=-dlcm=cg -dc main.cu f.cu\n\t$(NVCC) -c host.cpp\n"
                "\t$(NVCC) -dlink main.o f.o -o link.o\n"
                "\t$(NVCC) --no-device-link main.o f.o host.o link.o -o app\n",
            }
        )
        self.record("make", "-f", "top.mk")
        self.assert_patch_gives("lto", ["../build.json"], "app", "make", "-Bf", "top.mk")


class MakeWithOneCommand(SmallProject):
    def test_lto_with_gencode(self):
        self.write(
            TWO_UNITS | {"Makefile": f"app: main.cu f.cu ; nvcc {GENCODE} -rdc=true $^ -o $@"}
        )
        self.command("bear", "--", "make")
        result = self.assert_patch_gives("lto", ["."], "app", "make", "-B")
        self.assertIs(result["agrees_with_binary"], True)
        # The database does not show the flags that the patch has added.
        self.assertIsNone(self.audit(".", "--only=as-built")["agrees_with_binary"])


class MakeWithMixedSources(SmallProject):
    def test_flags_that_would_change_a_whole_program_source_are_not_exported(self):
        rules = (
            "app: main.o f.o solo.o ; nvcc -arch=sm_80 $^ -o $@\n"
            "solo.o: solo.cu ; nvcc -arch=sm_80 -DSCALE=3 -c $<\n"
            "%.o: %.cu ; nvcc -arch=sm_80 -dc $<\n"
        )
        self.write(TWO_UNITS | {"solo.cu": SOLO, "Makefile": rules})
        self.record("make")
        result = self.audit("../build.json", "--only=lto", "--patch", self.home / "advice.patch")
        self.assertEqual(calls_in(builds_of(result)["lto"]), 0)
        self.assertIn("holds no patch", result["text"])
        self.assertIn("To the commands that compile main.cu and f.cu, add", result["text"])
        moved = self.audit("../build.json", "--only=move:f", "--arch=sm_86")
        self.assertIn("replace -arch, -code and -gencode with: -arch=sm_86", moved["text"])
        self.assert_audit_refused(["../build.json", "--patch=f.cu"], "is not a callcost patch")


class MakeWithOtherTargets(SmallProject):
    def test_lto_is_not_exported_to_a_command_that_it_would_change_or_break(self):
        nvcc = "nvcc -arch=sm_80 -rdc=true"
        self.write(
            TWO_UNITS | {"Makefile": f"all: ; {nvcc} main.cu f.cu -o app\n\t{nvcc} -ptx f.cu\n"}
        )
        self.record("make")
        saved = self.home / "build.json"
        recording = json.loads(saved.read_text())
        app, ptx = recording["commands"]

        def other(flag):
            return app | {"arguments": [*app["arguments"][:-1], "other", flag]}

        for commands, action in [
            ([app, other("-O2")], "append"),
            ([app, other("--use_fast_math")], "by-hand"),
            ([app, other("-G")], "by-hand"),
            ([app, ptx], "by-hand"),
        ]:
            saved.write_text(json.dumps(recording | {"commands": commands}))
            lto = builds_of(self.audit(saved, "--target=app", "--only=lto"))["lto"]
            self.assertEqual(lto["edits"][0]["action"], action, commands[1]["arguments"])

        saved.write_text(json.dumps(recording | {"commands": [app]}))
        self.rewrite("Makefile", lambda text: "# Generated from Makefile.in by configure.\n" + text)
        lto = builds_of(self.audit(saved, "--only=lto"))["lto"]
        self.assertEqual(lto["edits"][0]["action"], "by-hand")


class MovedMembers(SmallProject):
    def test_another_target_still_links_and_no_header_is_hidden(self):
        caller = (
            '#include "V_length.cuh"\n__global__ void k(float* p) { *p = V(*p).length(); }\n'
            "int main() { k<<<1, 1>>>(0); }\n"
        )
        self.write(
            {
                "include/V_length.cuh": "#pragma once\n"
                "struct V { float x; __device__ V(float); __device__ float length() const; };\n",
                "v.cu": '#include "V_length.cuh"\n__device__ V::V(float a) : x(a) {}\n'
                "__device__ float V::length() const { return x * x; }\n",
                "app.cu": caller,
                "check.cu": caller,
                "Makefile": "all: app check\napp check: %: %.o v.o ; nvcc -arch=sm_80 $^ -o $@\n"
                "%.o: %.cu ; nvcc -arch=sm_80 -Iinclude -dc $<\n",
            }
        )
        self.record("make")
        arguments = ["../build.json", "--target=app"]
        (advice,) = self.audit(*arguments, "--only=move:V::V")["advice"]
        self.assertTrue(advice["recommended"], advice)
        self.assert_patch_gives("move:V::length", arguments, "app", "make")


class MesonWithoutRdc(SmallProject):
    def test_no_rdc(self):
        self.write(
            {
                "solo.cu": SOLO + "int main() { go(nullptr); }\n",
                "meson.build": "project('p', 'cuda', default_options: ['buildtype=release'])\n"
                "executable('app', 'solo.cu', cuda_args: ['-arch=sm_80', '-rdc=true', '-DSCALE=3'],"
                " link_args: '-arch=sm_80')\n",
            }
        )
        self.command(os.environ["MESON"], "setup", "b")
        self.assert_patch_gives("no-rdc", ["b"], "b/app", "ninja", "-C", "b")


if __name__ == "__main__":
    unittest.main()
