"""An audit leaves the project as it is, and reports what its files and environment say now."""

import json
import os
import shutil
import tempfile
import unittest

from projects import (
    DRIVER_CALLS,
    FAKE_TRACE,
    SmallProject,
    builds_of,
    hashes_of,
    kernels_of,
    snapshot,
)

KERNEL = (
    "__global__ void k(float* p) { *p = f(*p) * p[1] + p[2]; }\nint main() { k<<<1, 1>>>(0); }\n"
)


class Writes(SmallProject):
    def test_whatever_the_tools_are_told_to_write_lands_elsewhere(self):
        nvcc = shutil.which("nvcc", path=self.environment["PATH"])
        self.write(
            {
                "k.cu": "__device__ float f(float x) { return x; }\n" + KERNEL,
                "options": "-Xcompiler -fopt-info-all=opt.txt",
                "opt.txt": "mine",
                "app.map": "mine",
                # Its flags are hidden from the audit, and nvcc reads back what --keep writes.
                "tools/nvcc": f'#!/bin/sh\nexec "{nvcc}" --keep --time=times.csv "$@"\n',
            }
        )
        self.command("nvcc", "-arch=sm_90", "-dc", "k.cu")
        self.command("nvcc", "-arch=sm_90", "k.o", "-o", "app")
        self.write_database("tools/nvcc -arch=sm_90 -optf options -Xcompiler -MD,-MF,k.d -dc k.cu")
        # nvcc cannot pass on a path with a space.
        way = self.enterContext(tempfile.TemporaryDirectory()) + "/project"
        os.symlink(self.project, way)
        flags = f"-Xcompiler --coverage,-fdump-tree-original={way}/tree -Xlinker -Map=app.map"
        flags += f" -MD -MF env.d --time={way}/env.csv"
        before = snapshot(self.project)
        result = self.audit(
            *(".", "--only=as-built", "--seconds=0", "--", *FAKE_TRACE, "{}", "./app"),
            program=self.with_fake_gpu(),
            env=self.environment | {"NVCC_APPEND_FLAGS": flags},
        )
        self.assertEqual(snapshot(self.project), before)
        self.assertEqual(result["builds"][0]["status"], "measured")
        written = {path.name for path in (self.home / "our cache").glob("*/*/written/**/*")}
        self.assertLessEqual({"opt.txt", "k.d", "k.ptx", "times.csv", "tree", "app.map"}, written)


class Cache(SmallProject):
    def code(self, **variables):
        result = self.audit(".", "--only=as-built", env=self.environment | variables)
        self.compiled = result["compiler_seconds"] > 0
        return hashes_of(result["builds"][0])["k(float*)"]

    def test_content_decides_and_dates_do_not(self):
        def header(factor):
            return f"__device__ float f(float x) {{ return x * {factor} * SCALE; }}\n"

        def compiler(scale):
            return f'#!/bin/sh\nexec g++ -DSCALE={scale} "$@"\n'

        self.write({"k.cu": "#include <f.h>\n" + KERNEL, "tools/g++": compiler(1)})
        self.write({"one/f.h": header(3), "two/f.h": header(5), "three/f.h": header(7)})
        (self.project / "chosen").symlink_to("one")
        self.write_database("nvcc -arch=sm_90 -ccbin tools/g++ -Ifirst -Ichosen -c k.cu")
        seen = [self.code()]

        def assert_changed(why):
            code = self.code()
            self.assertNotIn(code, seen, why)
            seen.append(code)

        def overwrite(name, text):
            status = (self.project / name).stat()
            self.write({name: text})
            os.utime(self.project / name, ns=(status.st_atime_ns, status.st_mtime_ns))

        (self.project / "one/f.h").touch()
        self.assertEqual((self.code(), self.compiled), (seen[0], False))
        overwrite("one/f.h", header(9))
        assert_changed("a header keeps its size and date")
        (self.project / "chosen").unlink()
        (self.project / "chosen").symlink_to("two")
        assert_changed("a link points elsewhere")
        (self.project / "three").rename(self.project / "first")
        assert_changed("a new header hides the old one")
        overwrite("tools/g++", compiler(2))
        assert_changed("the host compiler is another")

    def test_the_environment_decides(self):
        self.write({"k.cu": "#include <g.h>\n" + KERNEL})
        for factor in "35":
            self.write({f"{factor}/g.h": f"#define f(x) x * {factor}\n"})
        self.write_database("nvcc -arch=sm_90 -c k.cu")
        self.assertNotEqual(self.code(CPLUS_INCLUDE_PATH="3"), self.code(CPLUS_INCLUDE_PATH="5"))

    def test_native_code_is_built_again_for_another_gpu(self):
        self.write({"k.cu": "#define f(x) x\n" + KERNEL})
        nvcc = shutil.which("nvcc", path=self.environment["PATH"])
        script = f'#!/bin/bash\nexec "{nvcc}" "${{@/-arch=native/-arch=$GPU}}"\n'
        self.write({"native/nvcc": script})
        self.write_database("native/nvcc -arch=native -c k.cu")
        self.assertNotEqual(self.code(GPU="sm_80"), self.code(GPU="sm_90"))


class Links(SmallProject):
    def setUp(self):
        super().setUp()
        self.write({"k.cu": "__device__ float f(float);\n" + KERNEL})

    def test_inherited_flags_reach_the_lto_link(self):
        self.write({"f.cu": "__device__ float f(float x) { return x * x + 3; }\n"})
        self.write_database("nvcc -arch=sm_90 -c k.cu", "nvcc -arch=sm_90 -c f.cu")
        variables = {"NVCC_PREPEND_FLAGS": "-rdc=true", "NVCC_APPEND_FLAGS": "-fmad=false"}
        result = self.audit(".", "--only=lto", "--only=unity", env=self.environment | variables)
        own, lto, unity = map(hashes_of, result["builds"])
        self.assertEqual(lto, unity)
        self.assertNotEqual(own, unity)
        self.assertIn("NVCC_APPEND_FLAGS = -fmad=false -dlto", result["text"])

    def test_a_library_that_only_a_flag_names_is_read_again(self):
        self.write_database("nvcc -arch=sm_90 -dc k.cu")
        codes = []
        for factor in "35":
            self.write({"f.cu": f"__device__ float f(float x) {{ return x * {factor}; }}\n"})
            self.command("nvcc", "-arch=sm_90", "-rdc=true", "-lib", "f.cu", "-o", "libf.a")
            os.utime(self.project / "libf.a", (1e9, 1e9))
            result = self.audit(".", "--only=as-built", "--link-with=-L.", "--link-with=-lf")
            codes.append(hashes_of(result["builds"][0]))
        self.assertNotEqual(*codes)


class Registers(SmallProject):
    def test_only_a_count_that_the_driver_cannot_have_caused_is_an_alarm(self):
        self.write({"k.cu": DRIVER_CALLS})
        self.command("nvcc", "-arch=sm_90", "k.cu", "-o", "k")
        self.write_database("nvcc -arch=sm_90 k.cu -o k")
        launched = {"allocates": 64, "frees": 64, "asserts": 64, "prints": 17, "plain": 64}
        result = self.audit(
            *(".", "--only=as-built", "--seconds=0", "--", *FAKE_TRACE),
            *(json.dumps({"": launched}), "./k"),
            program=self.with_fake_gpu(),
        )
        build = builds_of(result)["as-built"]
        self.assertEqual([caveat.split()[0] for caveat in build["caveats"]], ["plain", "prints"])
        self.assertIn("is not the code shown", build["caveats"][0])
        self.assertEqual(kernels_of(build)["allocates"]["occupancy"]["active_warps"], 32)


if __name__ == "__main__":
    unittest.main()
