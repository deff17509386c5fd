"""The variables that nvcc and the host compiler read count as the experiment's own settings do."""

import os
import unittest

from experiments import ExperimentTest
from support import NVCC


class Environment(ExperimentTest):
    def setUp(self):
        super().setUp()
        self.write(
            "#include <site.h>\n__device__ float f(float x) { return G * x * x + x; }",
            "__device__ float f(float);",
            "f(x)",
        )
        self.append('boundaries = ["inline", "lto", "jit-lto"]')
        self.header = self.folder / "site/site.h"
        self.header.parent.mkdir()
        self.header.write_text("#define G 2.5f\n")

    def rows(self, *arguments, **variables):
        return self.static(*arguments, env=os.environ | variables)

    def test_flags_reach_every_link_and_are_not_kept(self):
        (self.folder / "options").write_text("-fmad=false\n")
        plain = self.rows("--only=w/lto", CPATH="site")["w/lto"]
        rows = self.rows(NVCC_PREPEND_FLAGS="-I site", NVCC_APPEND_FLAGS="-optf options")
        self.assertEqual(len({row["code_hash"] for row in rows.values()}), 1)
        self.assertNotEqual(rows["w/lto"]["code_hash"], plain["code_hash"])
        self.assertEqual(rows["w/lto"]["flags"], [f"-I{self.header.parent}", "-fmad=false"])
        again = self.rows("--only=w/lto", CPATH="site")["w/lto"]
        self.assertEqual((again["code_hash"], again["flags"]), (plain["code_hash"], []))

    def test_flags_reach_the_cpu_where_they_have_a_meaning(self):
        flags = "-Isite -fmad=false -maxrregcount=32"
        row = self.rows("--target=cpu", "--only=w/inline", NVCC_APPEND_FLAGS=flags)["w/inline"]
        self.assertEqual(row["flags"], [f"-I{self.header.parent}", "-ffp-contract=off"])

    def test_jobs_sets_how_many_compilers_run_at_once(self):
        busy, crowded = self.folder / "busy", self.folder / "crowded"
        nvcc = self.folder / "nvcc"
        nvcc.write_text(
            f'#!/bin/sh\ncase "$*" in *-lineinfo*) mkdir "{busy}" || touch "{crowded}"\n'
            f'sleep 0.7; rmdir "{busy}" ;; esac 2>/dev/null\nexec "{NVCC}" "$@"\n'
        )
        nvcc.chmod(0o755)
        for jobs in (1, 3):
            self.rows(
                "--nvcc", nvcc, f"--jobs={jobs}", CPATH="site", NVCC_APPEND_FLAGS=f"-DJ={jobs}"
            )
            self.assertEqual(crowded.exists(), jobs > 1)

    def test_flags_are_named_in_a_warning(self):
        variables = os.environ | {"NVCC_APPEND_FLAGS": "-G", "CPATH": "site"}
        result = self.result(*self.RUN, "--no-gpu", "--only=w/inline", env=variables)
        self.assertIn("-G, from NVCC_APPEND_FLAGS", result["warnings"][0])

    def test_a_flag_that_would_change_the_boundary_is_refused(self):
        variables = os.environ | {"NVCC_APPEND_FLAGS": "-rdc=true"}
        self.assert_refused([*self.RUN, "--no-gpu"], "NVCC_APPEND_FLAGS", "-rdc", env=variables)

    def test_shards_differ_in_a_header_that_a_variable_or_a_macro_leads_to(self):
        self.edit("callee.cu", "#include <site.h>", "#define NAME <site.h>\n#include NAME")
        for index in (8, 9):
            self.header.write_text(f"#define G {index}\n")
            shard = ("--no-gpu", f"--shard={index}/9", f"--json={index}.json")
            self.callcost(*self.RUN, *shard, env=os.environ | {"CPATH": "site"})
        self.assert_refused(["merge", "8.json", "9.json"], "the file site.h")


if __name__ == "__main__":
    unittest.main()
