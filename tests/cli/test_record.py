"""`callcost record` on builds that no build file shows, and the audits of what it saves."""

import json
import os
import subprocess
import sys
import unittest

from projects import FAKE_TRACE, TWO_UNITS, SmallProject, builds_of, calls_in, kernels_of

SECRET = "hunter2"


class Recorded(SmallProject):
    def assert_lto_removes_the_call(self, *options, **keywords):
        result = self.audit("../build.json", "--only=lto", *options, **keywords)
        self.assertEqual([calls_in(build) for build in result["builds"]], [1, 0])
        self.assertIs(result["agrees_with_binary"], True)
        return result


class Script(Recorded):
    def test_a_script_that_hides_its_commands_and_reuses_its_names(self):
        self.write(
            TWO_UNITS
            | {
                "include/scale.h": "#define SCALE 3\n",
                "other.cu": "__global__ void other() {}\nint main() { other<<<1, 1>>>(); }\n",
                "unused.cu": "__global__ void unused() {}\nvoid go() { unused<<<1, 1>>>(); }\n",
                "wrapper": '#!/bin/sh\necho -arch=sm_80 > rsp\nnvcc -optf rsp "$@" && rm rsp\n',
                "build.sh": """#!/bin/sh -e
./wrapper -c other.cu -o main.o && ./wrapper main.o -o other
CPATH=include ./wrapper -dc -include scale.h f.cu
./wrapper -c unused.cu
ar qc new.a f.o && ar q new.a unused.o && mv -f new.a libf.a
mkdir -p installed && cp libf.a installed
env -i PATH="$PATH" NVCC_APPEND_FLAGS=-rdc=true ./wrapper -c main.cu
./wrapper main.o -Linstalled -lf -o app
""",
            }
        )
        self.record("env", f"PASSWORD={SECRET}", "./build.sh", env={"TOKEN": SECRET})
        self.assertNotIn(SECRET, (self.home / "build.json").read_text())
        self.assert_audit_refused(["../build.json"], "app, libf.a or other")
        other = self.audit("../build.json", "--target=other", "--only=as-built")
        self.assertEqual(list(kernels_of(other["builds"][0])), ["other()"])
        # The build's own environment counts, and not the audit's.
        variables = self.environment | {"NVCC_APPEND_FLAGS": "-G"}
        patch = self.home / "advice.patch"
        result = self.assert_lto_removes_the_call("--target=app", "--patch", patch, env=variables)
        self.assertEqual(list(kernels_of(result["builds"][0])), ["k(float*)"])
        self.assertIn("To the commands that compile main.cu and f.cu, add: -dlto", result["text"])
        self.assertIn("To the nvcc command that links app, add: -dlto", result["text"])
        self.assertIn("holds no patch", result["text"])
        self.assertIn("To the nvcc command that links app", patch.read_text())
        refused = subprocess.run(
            ["patch", "-p1", "-i", patch], capture_output=True, cwd=self.folder
        )
        self.assertNotEqual(refused.returncode, 0)


class OneCommand(Recorded):
    def test_the_advice_names_that_command_and_no_file_that_is_not_there(self):
        self.write(TWO_UNITS)
        start = (
            "import subprocess as s, sys, os; s.run(sys.argv[1:], env={'PATH': os.getenv('PATH')})"
        )
        nvcc = ["nvcc", "-arch=sm_90", "-rdc=true", "main.cu", "f.cu"]
        self.record(sys.executable, "-c", start, *nvcc)
        result = self.audit("../build.json", "--moves=0")
        self.assertEqual(calls_in(builds_of(result)["lto"]), 0)
        self.assertIs(result["agrees_with_binary"], True)
        self.assertIn("To the command that builds a.out, add: -dlto", result["text"])
        self.assertIn("name unity.cu in place of main.cu and f.cu", result["text"])
        self.assertNotRegex(str([build["edits"] for build in result["builds"]]), r"Makefile|\.o\b")
        options = ("--only=lto", "--seconds=0", "--", *FAKE_TRACE, "{}", "./a.out")
        timed = self.audit("../build.json", *options, program=self.with_fake_gpu())
        self.assertEqual([build["status"] for build in timed["builds"]], ["measured"] * 2)
        self.assert_refused(["report", self.home / "build.json"], "is a recorded build")
        (self.project / "f.cu").unlink()
        self.assert_audit_refused(["../build.json"], "f.cu was there when the build was recorded")


class PartOfABuild(Recorded):
    def test_an_object_that_was_up_to_date_is_named(self):
        self.write(TWO_UNITS)
        self.command("nvcc", "-arch=sm_80", "-dc", "f.cu")
        self.record("nvcc", "-arch=sm_80", "-rdc=true", "main.cu", "f.o")
        (warning,) = self.audit("../build.json", "--only=as-built")["warnings"]
        self.assertIn("No command of this build makes f.o", warning)


class FailedLink(Recorded):
    def test_a_register_cap_gives_a_failed_row_and_the_builds_that_cure_it(self):
        loop = '_Pragma("unroll") for (int i = 0; i < 40; ++i)'
        self.write(
            {
                "f.cu": f"__device__ float f(float* p, int n) {{ float a[40], s = 0;\n"
                f"{loop} a[i] = p[i];\n"
                f"while (n--) {loop} a[i] = a[i] * a[(i + 7) % 40] + a[(i + 13) % 40];\n"
                f"{loop} s += a[i];\nreturn s; }}\n",
                "main.cu": "__device__ float f(float*, int);\n"
                "__global__ void __launch_bounds__(1024, 2) k(float* p, int n) { *p = f(p, n); }\n"
                "int main() { k<<<1, 1>>>(0, 0); }\n",
            }
        )
        line = "nvcc -arch=sm_80 -dc main.cu f.cu && nvcc -arch=sm_80 -dlink main.o f.o -o link.o"
        self.assertIn("are saved", self.record("sh", "-c", line, expect=3))
        result = self.audit("../build.json", "--only=lto", "--only=move:*")
        self.assertEqual(
            {build["name"]: build["status"] for build in result["builds"]},
            {"as-built": "failed", "lto": "static", "move:f": "static"},
        )
        self.assertIn("regcount", result["builds"][0]["reason"])
        self.assertEqual([advice["recommended"] for advice in result["advice"]], [True, True])
        self.assertIn("It links, which your own build does not", result["text"])
        self.assertIn("It links", self.callcost("report", self.home / "result.json").stdout)


class Refusals(Recorded):
    def test_each_names_its_cause_and_loses_nothing(self):
        saved = self.home / "build.json"
        self.assertIn("Clean the build first", self.record("true", expect=2))
        self.assertIn("false exited with 1", self.record("false", expect=3))
        self.assertIn("sh -c", self.record("make all && make install", expect=2))
        self.assert_refused(["record", "--output", saved], "no build to record")
        self.assertFalse(saved.exists())
        self.assert_refused(["record", "--output", "Makefile", "--", "true"], "would replace")
        header = {"format": 1, "command": "record", "callcost": "0", "directory": "."}
        for content, cause in [
            (header, "is not as callcost wrote it"),
            (header | {"command": "run"}, "is a result of `callcost run`"),
        ]:
            saved.write_text(json.dumps(content))
            self.assert_audit_refused([saved], cause)

    def test_the_build_keeps_its_streams_and_its_own_preloaded_library(self):
        command = ["record", "--output", "b.json", "--", "sh", "-c", 'cat; echo "$LD_PRELOAD"']
        done = self.callcost(
            *command, expect=2, input="typed\n", env=os.environ | {"LD_PRELOAD": "libm.so.6"}
        )
        self.assertRegex(done.stdout, r"^typed\nlibm.so.6 \S+\n$")

    def test_a_sanitised_program_runs_in_the_build(self):
        self.write({"tool.c": "int main() {}\n"})
        self.command("gcc", "-fsanitize=address", "tool.c", "-o", "tool")
        self.assertIn("Clean the build", self.record("./tool", expect=2))

    def test_the_build_gets_no_c_plus_plus_library_that_it_did_not_ask_for(self):
        command = ["record", "--output", "b.json", "--", "cat", "/proc/self/maps"]
        loaded = self.callcost(*command, expect=2).stdout
        self.assertIn("memfd:callcost", loaded)
        self.assertNotIn("libstdc++", loaded)


if __name__ == "__main__":
    unittest.main()
