import json
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from builds import SOURCES, build, tool
from reports import report
from support import CALLCOST, NVCC, ROOT, CliTest


def documented(language):
    """The first block of that language in the page on gating."""
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs/gating.md").read_text(), re.S)[1]


class Budgets(CliTest):
    def check(self, toml, *options, source="-", expect=0):
        (self.folder / "budget.toml").write_text(toml)
        log = report("_ZN2fx5blendILi4EEEvv", 64, stack=16, spills=8, shared=512) + report(
            "other", 16
        )
        done = self.callcost(
            "inspect", source, "--budget", "budget.toml", *options, input=log, expect=expect
        )
        return done.stderr

    def test_each_limit_holds_at_its_figure_and_breaks_past_it(self):
        for key, figure, past in [
            ("max_registers", 64, 63),
            ("max_stack_bytes", 16, 15),
            ("max_spill_bytes", 8, 7),
            ("max_shared_bytes", 512, 511),
            ("min_occupancy_percent", 50, 50.1),
        ]:
            self.check(f'[[kernel]]\nname = "fx::blend"\n{key} = {figure}')
            self.assertIn(key, self.check(f'[[kernel]]\nname = "*"\n{key} = {past}', expect=1))

    def test_the_launch_and_the_architecture_apply(self):
        floor = '[[kernel]]\nname = "other"\nmin_occupancy_percent = 100\n'
        self.check("\ufeff" + floor.replace("\n", "\r\n"))
        self.check("block_size = 32\n" + floor, expect=1)
        self.check(floor + "dynamic_shared_bytes = 50000", expect=1)
        self.check(floor, "--block-size", "32", expect=1)
        self.check(floor + floor + 'arch = "sm_90"', expect=2)
        self.check(floor + floor + 'arch = "sm_90"', "--arch", "sm_80")

    def test_a_budget_that_checks_nothing_does_not_pass(self):
        start = '[[kernel]]\nname = "other"\n'
        for toml, words in [
            ("", "no [[kernel]] table"),
            (start, "sets no limit"),
            (start + "max_register = 1", "Did you mean max_registers"),
            (start + 'max_registers = "64"', "whole number"),
            (start + "min_occupancy_percent = 0.5", "percentage"),
            (start + "max_user_calls = 0", "give the binary"),
            (start + "max_registers 64", "line 3"),
            ('[[kernel]]\nname = "othr"\nmax_registers = 64', "Did you mean other"),
            ("a = " + "[" * 100_000, "32 levels"),
            ("#" * (2 << 20), "1 MiB"),
        ]:
            self.assertIn(words, self.check(toml, expect=2))

    def test_the_documented_budget_catches_a_callee_that_moved(self):
        budget = documented("toml").replace("trace*", "moved")
        self.check(budget, "--only", "moved", source=build("whole"), expect=1)
        budget = budget.replace("max_user_calls = 0", "max_user_calls = 1")
        self.check(budget, "--only", "moved", source=build("whole"))
        self.check(budget, "--only", "moved", source=build("rdc"), expect=1)


class RealBuilds(CliTest):
    def test_a_callee_moves_to_another_unit(self):
        for suffix, figures in (
            (".log", ["registers", "stack"]),
            (".cubin", ["registers", "stack", "calls"]),
        ):
            old, new = (build(boundary).with_suffix(suffix) for boundary in ("whole", "rdc"))
            rules = [f"--fail-on={figure}>0" for figure in (*figures, "spills", "shared")]
            result = self.result("diff", old, new, *rules, expect=1)
            broken = [
                breach["rule"]
                for breach in result["gate"]["breaches"]
                if breach["name"] == "moved(float*)" and breach["outcome"] == "broken"
            ]
            self.assertEqual(broken, [f"{figure}>0" for figure in figures])
            # The static kernel and the anonymous one have other symbols under -rdc.
            self.assertEqual(len(result["changes"]), 12)
            self.assertTrue(all(change["old"] and change["new"] for change in result["changes"]))
            self.callcost("diff", new, old, *rules, "--only", "moved")

    def test_a_log_and_its_binary_agree(self):
        cubin = build("whole")
        rules = [f"--fail-on={figure}>0" for figure in ("registers", "stack", "spills", "shared")]
        self.assertIn(
            "0 kernels changed",
            self.callcost(
                "diff", cubin.with_suffix(".log"), cubin, *rules, "--exclude=recurses"
            ).stdout,
        )

    def test_what_run_saves_can_be_gated(self):
        old = self.result("run", "--no-gpu", "--arch", "sm_90", "--only", "tiny-chain/rdc")
        (self.folder / "old.json").write_text(json.dumps(old))
        self.callcost("diff", "old.json", "old.json", "--fail-on", "calls>0")
        self.assert_refused(["diff", "old.json", "old.json", "--fail-on", "time>1%"], "no old time")

    def test_the_documented_recipe(self):
        def commit(flags):
            (self.folder / "Makefile").write_text(
                f"build/app:\n\tmkdir -p build\n\t'{NVCC}' -arch=sm_90 {flags} -cubin -o $@\n"
            )
            tool("git", "add", "Makefile", "k.cu", "heavy.cu", cwd=self.folder)
            tool(
                "git",
                "-c",
                "user.name=test",
                "-c",
                "user.email=test@example.com",
                "commit",
                "-m",
                flags,
                cwd=self.folder,
            )

        def gate():
            shutil.rmtree(self.folder / "build", ignore_errors=True)
            path = f"{Path(CALLCOST).parent}:{os.environ['PATH']}"
            environment = os.environ | {
                "PATH": path,
                "BASE": "base",
                "GITHUB_STEP_SUMMARY": "summary",
            }
            return subprocess.run(
                ["bash", "-c", documented("bash")],
                cwd=self.folder,
                env=environment,
                capture_output=True,
            ).returncode

        shutil.copy(SOURCES / "heavy.cu", self.folder)
        kernel = "__global__ void trace(float* p) { p[0] = heavy(p[1], p); }\n"
        kernel += "void launch() { trace<<<1, 1>>>(nullptr); }\n"
        (self.folder / "k.cu").write_text('#include "heavy.cu"\n' + kernel)
        tool("git", "init", cwd=self.folder)
        commit("k.cu")
        tool("git", "tag", "base", cwd=self.folder)
        self.assertEqual(gate(), 0)
        (self.folder / "k.cu").write_text("__device__ float heavy(float, float*);\n" + kernel)
        commit("-rdc=true -dlink -cudadevrt=none k.cu heavy.cu")
        self.assertEqual(gate(), 1)
        self.assertIn("now calls heavy", (self.folder / "summary").read_text())


if __name__ == "__main__":
    unittest.main()
