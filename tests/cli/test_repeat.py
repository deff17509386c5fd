"""A repeated run reuses what was generated and built, but never what is out of date."""

import os
import shutil
import unittest

from experiments import ExperimentTest, write_npy
from support import NVCC


class Repeat(ExperimentTest):
    def elements(self, **options):
        return self.static("--only=floor", **options)["floor/inline"]["elements"]

    def test_nothing_is_generated_until_a_file_or_a_link_changes(self):
        self.start_from("sweep")
        self.edit("experiment.toml", "uniform = [1, 2]", 'from = "values.npy"')
        self.edit("experiment.toml", "elements = 1_000_000", "")
        for rows in (2, 3):
            write_npy(self.experiment / f"{rows}.npy", "<f4", (rows,), "f", [1] * rows)
        link = self.experiment / "values.npy"
        link.symlink_to("2.npy")
        self.assertEqual(self.elements(), 2)
        with_no_python = os.environ | {"PYTHONHOME": str(self.folder)}
        self.assertEqual(self.elements(env=with_no_python), 2)
        self.assertIn("floor/inline/arch=sm_80", self.names("--arch=sm_90", "--arch=sm_80"))

        link.unlink()
        link.symlink_to("3.npy")
        self.callcost(*self.RUN, "--no-gpu", env=with_no_python, expect=3)
        self.assertEqual(self.elements(), 3)

        link.unlink()
        link.symlink_to("2.npy")
        self.append("void unclosed() {", "factor.cuh")
        # As when an old copy is put back.
        os.utime(self.experiment / "factor.cuh", (0, 0))
        self.assert_refused([*self.RUN, "--no-gpu"], "never closed")

    def test_an_array_may_have_a_field_name_in_latin_1(self):
        self.start_from("sweep")
        self.edit("experiment.toml", "uniform = [1, 2]", 'from = "values.npy"')
        self.edit("experiment.toml", "1_000_000", "2")
        write_npy(self.experiment / "values.npy", [("höhe", "<f4")], (2,), "f", [1, 2])
        self.assertIn("floor/inline", self.names())


LONG_AGO = (1e9, 1e9)
SCALED = "#include <site.h>\n__device__ float f(float x) { return G * x; }"


class ByContent(ExperimentTest):
    """site.h is in "second", which is searched after "first"."""

    def setUp(self):
        super().setUp()
        self.write(SCALED, "__device__ float f(float);", "f(x)")
        self.append('boundaries = ["inline"]')
        self.put("second/site.h", "#define G 2.5f\n")
        self.environment = os.environ | {"CPLUS_INCLUDE_PATH": "first:second"}
        self.options = []
        self.seen = set()

    def put(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        os.utime(path, LONG_AGO)
        return path

    def row(self):
        return self.static(*self.options, env=self.environment)["w/inline"]

    def assert_new_code(self):
        code = self.row()["code_hash"]
        self.assertNotIn(code, self.seen)
        self.seen.add(code)

    def wrap(self, name, script):
        self.put(name, f"#!/bin/sh\n{script}\n").chmod(0o755)

    def test_a_change_with_an_old_date_is_built_and_a_touch_is_not(self):
        self.assert_new_code()
        cubin = self.folder / self.row()["cubin"]
        built = cubin.stat().st_mtime_ns
        for path in [*self.experiment.iterdir(), self.folder / "second/site.h"]:
            path.touch()
        self.put("my experiment/notes.txt", "")
        self.row()
        self.assertEqual(cubin.stat().st_mtime_ns, built)

        for number in (3, 4):  # the second has the first's size, date and inode
            self.put("second/site.h", f"#define G {number}.5f\n")
            self.assert_new_code()
        self.put("my experiment/callee.cu", SCALED.replace("G * x", "G / x"))
        self.assert_new_code()
        toml = (
            (self.experiment / "experiment.toml").read_text().replace('"inline"', '"inline", "rdc"')
        )
        self.put("my experiment/experiment.toml", toml + 'flags = ["--use_fast_math"]')
        self.assert_new_code()

    def test_a_header_that_is_now_found_first_is_built(self):
        self.put(
            "second/site.h", '#if __has_include("more.h")\n#define G 9\n#else\n#define G 2\n#endif'
        )
        self.assert_new_code()
        self.put("second/more.h", "")
        self.assert_new_code()
        for version in (3, 4):
            self.put(f"v{version}/site.h", f"#define G {version}\n")
            (self.folder / "first").unlink(missing_ok=True)
            (self.folder / "first").symlink_to(f"v{version}")
            self.assert_new_code()
        self.put("my experiment/site.h", "#define G 5\n")
        self.assert_new_code()

    def test_a_compiler_that_changes_behind_its_path_builds_again(self):
        self.options = ["--nvcc", "nvcc"]
        self.wrap("nvcc", f'exec "{NVCC}" "$@"')
        self.assert_new_code()
        self.wrap("nvcc", f'exec "{NVCC}" -ftz=true "$@"')
        self.assert_new_code()

        self.options = ["--target=cpu"]
        self.environment["CUDAHOSTCXX"] = "./c++"
        for level in (0, 2):
            self.wrap("c++", f'exec g++ "$@" -O{level}')
            self.assert_new_code()

    def test_a_header_that_changes_during_the_build_is_built_again(self):
        right = self.row()["code_hash"]
        later = self.folder / "later.h"
        (self.folder / "second/site.h").rename(later)
        header = self.put("second/site.h", "#define G 7\n")
        self.options = ["--nvcc", "nvcc"]
        compiles = f'"{NVCC}" "$@" || exit\ncase "$*" in *-cubin*) '
        self.wrap("nvcc", f'{compiles} mv "{later}" "{header}" 2>/dev/null || true; esac')
        self.assertEqual(self.row()["code_hash"], right)

        self.wrap("nvcc", f'{compiles} echo >> "{header}"; esac')
        run = [*self.RUN, "--no-gpu", *self.options]
        self.assert_refused(run, "changed during each of 3 builds", env=self.environment)

        toml = self.experiment / "experiment.toml"
        self.wrap("nvcc", f'{compiles} echo "block = 64" >> "{toml}"; esac')
        self.assert_refused(run, "edited during this run", env=self.environment)

    def test_a_copy_of_a_build_folder_is_judged_by_its_own_files(self):
        self.assert_new_code()
        shutil.copytree(self.folder / "my build", self.folder / "copy", symlinks=True)
        self.RUN = (*self.RUN[:-1], "copy")
        self.put("my experiment/callee.cu", SCALED.replace("G * x", "G / x"))
        self.assert_new_code()

    def test_folders_may_have_characters_that_ninja_cannot_name(self):
        odd = "a|b;c*d<e>f?g^h'i&j#k$l é,m=n%(o)[p]{q}@OUTPUT@"
        self.experiment = self.experiment.rename(self.folder / f"experiment {odd}")
        self.RUN = ("run", self.experiment, "--build-dir", f"build {odd}")
        self.environment["CPLUS_INCLUDE_PATH"] = f"headers {odd}"
        for number in (3, 4):
            self.put(f"headers {odd}/site.h", f"#define G {number}\n")
            self.assert_new_code()
        self.assert_refused([*self.RUN[:-1], "a\\b", "--no-gpu"], "backslash", "Give --build-dir")


if __name__ == "__main__":
    unittest.main()
