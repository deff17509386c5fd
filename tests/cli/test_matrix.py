"""Building and reading variants, with the real compiler and no GPU."""

import json
import os
import shutil
import subprocess
import sys
import unittest

from experiments import ExperimentTest, by_name
from support import CALLCOST, NVCC, ROOT


class Building(ExperimentTest):
    def built(self):
        return {
            path.parent.name: path.stat().st_mtime_ns
            for path in self.folder.glob("my build/matrix/drag/*/variant.cubin")
        }

    def test_a_new_experiment_builds_and_only_changes_are_built_again(self):
        self.start_new()
        self.edit("experiment.toml", '"noinline", "rdc", "lto", "pointer"', '"rdc"')
        command = [CALLCOST, *self.RUN, "--no-gpu", "--json", "-"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        both = [subprocess.Popen(command, cwd=self.folder, **pipes) for _ in range(2)]
        first, second = (by_name(json.loads(run.communicate()[0])) for run in both)
        self.assertEqual(first, second)

        rdc = first["drag/rdc"]
        self.assertEqual((rdc["status"], rdc["time_ns"], rdc["ratio"]), ("static", None, None))
        self.assertGreater(rdc["build_seconds"], 0)
        self.assertIsNotNone(rdc["before_link"]["registers"])
        call = next(call for call in rdc["calls"] if call["kind"] == "user")
        self.assertEqual((call["file"], call["line"]), ("my experiment/kernel.cu", 9))
        beside = {path.name for path in (self.folder / rdc["cubin"]).parent.iterdir()}
        self.assertLess({"kernel.cu", "callee.cu", "kernel.ptxas.txt", "nvlink.txt"}, beside)

        before = self.built()
        self.edit("experiment.toml", '["inline", "rdc"]', '["inline", "rdc", "forceinline"]')
        subprocess.run([os.environ["NINJA"], "-C", self.folder / "my build"], check=True, **pipes)
        self.assertEqual(self.built().keys() - before.keys(), {"forceinline"})
        self.assertLess(before.items(), self.built().items())

        self.append("// changed", "particle.cuh")
        (self.folder / "my build/matrix/drag/forceinline/variant.cubin").unlink()
        self.static("--only", "*/inline", "--only", "*/forceinline")
        after = self.built()
        self.assertEqual(after["rdc"], before["rdc"])
        self.assertGreater(after["inline"], before["inline"])
        self.assertIn("forceinline", after)

        self.callcost(*self.RUN, "--no-gpu", "--json", "result.json")
        sass = ["report", "result.json", "--sass", "drag/inline", "drag/rdc"]
        listing = self.callcost(*sass).stdout
        self.assertRegex(listing, r"call +CALL")
        self.assertRegex(listing, r"set-up +(MOV|LEPC|IMAD.MOV)")
        self.edit("callee.cu", "9.81f", "1.62f")
        self.static("--only", "*/inline")
        self.assert_refused(sass, "other code")

    def test_a_changed_template_rebuilds_only_the_variants_that_use_it(self):
        self.start_new()
        self.edit("experiment.toml", '"noinline", "rdc", "lto", ', "")
        for part in ("variants", "templates", "harness"):
            shutil.copytree(ROOT / part, self.folder / part)
        build = self.folder / "my build"
        build.mkdir()
        arguments = [
            f"--experiment={self.experiment}/experiment.toml",
            "--arch=sm_90",
            "--nvcc",
            "own",
            NVCC,
        ]
        (build / "arguments.json").write_text(json.dumps(arguments))
        tools = [f"-Dpython={sys.executable}", f"-Dbuilder={CALLCOST}-build"]
        subprocess.check_output(
            [os.environ["MESON"], "setup", build, self.folder / "variants", *tools]
        )
        ninja = [
            os.environ["NINJA"],
            "-C",
            build,
            *(f"rules/drag+{b}.built.json" for b in ("inline", "pointer")),
        ]
        subprocess.check_output(ninja)
        before = self.built()
        self.assertIn("no work to do", subprocess.check_output(ninja, text=True))

        self.append("// changed", "../templates/boundaries/pointer.cu.j2")
        subprocess.check_output(ninja)
        self.assertEqual(self.built()["inline"], before["inline"])
        self.assertIn("// changed", (build / "matrix/drag/pointer/kernel.cu").read_text())

        self.append("blok = 1")
        broken = subprocess.run(ninja[:3], capture_output=True, text=True)
        self.assertIn("Did you mean `block`?", broken.stdout)
        self.edit("experiment.toml", "blok = 1", "")
        subprocess.check_output(ninja)

    def test_a_variant_that_does_not_compile_costs_one_row(self):
        self.start_new()
        self.append("#ifdef __CUDACC_RDC__\nint broken = undeclared;\n#endif", "callee.cu")
        variants = self.static("--only", "*/inline", "--only", "*/rdc", expect=3)
        self.assertEqual(variants["drag/inline"]["status"], "static")
        failed = variants["drag/rdc"]
        self.assertEqual((failed["status"], failed["registers"]), ("failed", None))
        self.assertIn("my experiment/callee.cu(12): error", failed["reason"])

        self.append("int broken = undeclared;", "reference.cpp")
        reason = self.static("--only", "*/inline", expect=3)["drag/inline"]["reason"]
        self.assertRegex(reason, r"my experiment/reference.cpp:\d+:\d+: error")

    def test_a_lost_call_fails(self):
        self.start_new()
        self.edit(
            "callee.cu",
            '#include "particle.cuh"',
            '#include "particle.cuh"\n#undef __noinline__\n#define __noinline__',
        )
        lost = self.static("--only", "*/noinline", expect=1)["drag/noinline"]
        self.assertEqual(lost["status"], "failed")
        self.assertIn("the call was lost", lost["reason"])

    def test_work_is_eliminated_by_the_machine_code_and_not_by_name(self):
        only = ["--only", "*/noinline", "--only", "*/rdc"]
        self.start_new()
        self.edit("kernel.cu", "after[index] =", "const Particle unused [[maybe_unused]] =")
        variants = self.static(*only)
        self.assertEqual([v["work_eliminated"] for v in variants.values()], [True, False])
        self.assertRegex(self.callcost(*self.RUN, "--no-gpu", *only).stdout, r"noinline .* EMPTY")

    def test_lto_with_fast_math_gives_the_code_of_one_unit(self):
        self.start_new()
        self.edit("experiment.toml", '"noinline", "rdc", "lto", "pointer"', '"lto", "jit-lto"')
        self.edit("experiment.toml", '# flags = ["-std=c++20"]', 'flags = ["--use_fast_math"]')
        self.assertEqual(len({variant["code_hash"] for variant in self.static().values()}), 1)

    def test_architecture_toolkit_and_flags_are_axes(self):
        self.start_new()
        self.append('[workloads.drag.axes.flags]\nno-fma = ["-fmad=false"]')
        wrapper = self.folder / "other nvcc"
        wrapper.write_text(f'#!/bin/sh\nexec "{NVCC}" --use_fast_math "$@"\n')
        wrapper.chmod(0o755)
        axes = ["--arch", "sm_90", "--arch", "sm_80", "--nvcc", NVCC, "--nvcc", "other nvcc"]
        other = next(n for n in self.names(*axes) if n.startswith("drag/inline/nvcc="))
        wanted = [
            "drag/inline",
            "drag/inline/arch=sm_80",
            other,
            "drag/inline/flags=no-fma",
            "drag/lto/flags=no-fma",
        ]
        variants = self.static(*axes, *(f"--only={name}" for name in wanted))
        self.assertEqual(variants["drag/inline/arch=sm_80"]["arch"], "sm_80")
        self.assertEqual(len({variants[name]["code_hash"] for name in wanted[:4]}), 4)

        def fused(name):
            return (
                (self.folder / variants[name]["cubin"])
                .with_suffix(".sass")
                .read_text()
                .count("FFMA")
            )

        # LTO would drop -fmad=false, unless it is said again at the link.
        self.assertEqual(fused(wanted[4]), fused(wanted[3]))
        self.assertLess(fused(wanted[4]), fused(wanted[0]))


if __name__ == "__main__":
    unittest.main()
