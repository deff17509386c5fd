"""Toolkits other than the one that callcost was built with: their layouts and architectures."""

import json
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from builds import SOURCES, tool
from builds import by_name as kernels_by_name
from experiments import ExperimentTest, by_name
from mock_driver import whole_driver
from projects import TWO_UNITS, builds_of
from support import NVCC, CliTest, toolkit

CALLS = """__device__ __noinline__ float framed(float x) {
  float a[8];
  for (int i = 0; i < 8; ++i) a[i] = x * i;
  return a[int(x) & 7];
}
__device__ __noinline__ int descend(int n) { return n < 2 ? n : descend(n - 1) * descend(n - 2); }
__device__ float (*pointer)(float) = framed;
__global__ void direct(float* p) { p[0] = framed(p[1]); }
__global__ void indirect(float* p) { p[0] = pointer(p[1]); }
__global__ void recurses(int* p) { p[0] = descend(p[1]); }
__global__ void switches(float* p, int n) {
  switch (n) {
  case 0: p[0] = 1; break;
  case 1: p[1] += p[3]; break;
  case 2: p[5]++; break;
  case 3: p[6] *= 3; break;
  case 4: p[7] -= 2; break;
  case 5: p[8] = p[9]; break;
  }
}
"""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def lay_out_as_debian(usr, version):
    """Gives its nvcc, and the environment in which `usr` takes the place of /usr.

    The real nvcc is apart from nvlink and the readers, and there is no nvvm/ and no -I.
    """
    conda = toolkit(version).parents[1]
    (target,) = conda.glob("targets/*")
    own, libraries = usr / "lib/nvidia-cuda-toolkit", usr / "lib/x86_64-linux-gnu"
    links = {own / "libdevice": conda / "nvvm/libdevice", own / "bin/cicc": conda / "nvvm/bin/cicc"}
    for file in (conda / "bin").iterdir():
        folder = own / "bin" if file.name in ("nvcc", "crt") else usr / "bin"
        links[folder / file.name] = file
    del links[usr / "bin/nvcc.profile"]
    for file in [*(target / "lib").iterdir(), *(conda / "nvvm/lib64").iterdir()]:
        links[libraries / file.name] = file
    for link, file in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file)
    (own / "bin/nvcc.profile").write_text(
        f"NVVMIR_LIBRARY_DIR = {own}/libdevice\nPATH += {own}/bin:\n"
        f"LIBRARIES =+ $(_SPACE_) -L{libraries}/stubs -L{libraries}\n"
    )
    environment = os.environ | {
        "PATH": f"{usr}/bin:{os.environ['PATH']}",
        "CPLUS_INCLUDE_PATH": str(target / "include"),
    }
    return script(usr / "bin/nvcc", f'exec {own}/bin/nvcc "$@"'), environment


def sites(kernel, kind):
    return sum(call["sites"] for call in kernel["calls"] if call["kind"] == kind)


class Run(ExperimentTest):
    def assert_builds_each_boundary(self, version, arch):
        nvcc = toolkit(version)
        chosen = ("--only=ecef-f32/*", f"--arch={arch}", f"--nvcc={nvcc}")
        result = self.result("run", "--no-gpu", "--build-dir=out", *chosen)
        rows = {row["boundary"]: row for row in result["variants"]}
        self.assertEqual(len(rows), 9)
        for boundary, row in rows.items():
            self.assertEqual(row["status"], "static", boundary)
            self.assertTrue(row["toolkit"].startswith(version + "."))
            dump = tool(nvcc.with_name("cuobjdump"), "-res-usage", self.folder / row["cubin"])
            figures = "{symbol}:\n  REG:{registers} STACK:{stack_bytes} SHARED:{shared_bytes} "
            self.assertIn(figures.format(**row), dump)
            self.assertEqual(sites(row, "indirect"), boundary in ("pointer", "virtual"), boundary)
            self.assertEqual(sites(row, "user"), boundary in ("noinline", "rdc"), boundary)
            self.assertIsNotNone(row["occupancy"])
        self.assertEqual(rows["lto"]["code_hash"], rows["inline"]["code_hash"])
        self.assertNotEqual(rows["noinline"]["code_hash"], rows["inline"]["code_hash"])
        return rows

    def test_cuda_12_1_has_no_ltoir_and_prints_no_cumulative_stack(self):
        rows = self.assert_builds_each_boundary("12.1", "sm_80")
        self.assertGreater(rows["pointer"]["stack_bytes"], 0)

    def test_cuda_12_8_for_pascal(self):
        self.assert_builds_each_boundary("12.8", "sm_61")

    def test_a_users_experiment_is_checked_rewritten_and_linked_with_its_flags(self):
        self.start_new()
        self.edit("experiment.toml", '"noinline", "rdc", "lto", "pointer"', '"lto", "jit-lto"')
        self.edit("experiment.toml", '# flags = ["-std=c++20"]', 'flags = ["--use_fast_math"]')
        old = ("--arch=sm_52", f"--nvcc={toolkit('12.1')}")
        variants = self.static(*old)
        self.assertEqual(len(variants), 3)
        self.assertEqual(len({variant["code_hash"] for variant in variants.values()}), 1)
        self.edit(
            "experiment.toml", 'value = "elements", type = "unsigned"', 'value = 1, type = "double"'
        )
        self.assert_refused([*self.RUN, "--no-gpu", *old], "double", "unsigned")

    def test_a_compiler_that_crashes_is_said_to(self):
        nvcc = script(
            self.folder / "crashing/nvcc",
            f'case "$*" in *-cubin*) echo Segmentation fault; exit 139;; esac; exec "{NVCC}" "$@"',
        )
        command = ("run", "--no-gpu", "--build-dir=out", "--only=ecef-f32/inline", "--nvcc", nvcc)
        self.assertIn(
            "compiler itself crashed", self.result(*command, expect=3)["variants"][0]["reason"]
        )

    def test_a_toolkit_without_an_nvdisasm_for_the_architecture_is_refused_at_once(self):
        if "release 12" in tool(os.environ["NVDISASM"], "--version"):
            self.skipTest("the nvdisasm that it would borrow reads Pascal")
        usr = Path(self.enterContext(tempfile.TemporaryDirectory()))
        nvcc, environment = lay_out_as_debian(usr, "12.1")
        (usr / "bin/nvdisasm").unlink()
        command = ("run", "--no-gpu", "--build-dir=out", "--arch=sm_61", "--nvcc", nvcc)
        said = self.callcost(*command, expect=3, env=environment).stderr
        self.assertIn("cannot read sm_61 code, which takes the nvdisasm of CUDA 12", said)
        self.assertFalse((self.folder / "out").exists())

    def test_a_toolkit_of_cuda_11_is_refused_before_anything_is_built(self):
        nvcc = script(
            self.folder / "old/nvcc",
            'echo "#$ _HERE_=/" >&2; echo "Cuda compilation tools, release 11.8, V11.8.89"',
        )
        command = ["run", "--no-gpu", "--build-dir=out", "--nvcc", nvcc]
        self.assert_refused(command, "CUDA 11.8.89", "needs CUDA 12.0 or later")
        self.assertFalse((self.folder / "out").exists())


class Inspect(CliTest):
    def compile(self, version, *flags, source=CALLS):
        (self.folder / "k.cu").write_text(source)
        command = [toolkit(version), "-cubin", "-Xptxas=-v", *flags, "k.cu", "-o", "k.cubin"]
        return tool(*command, cwd=self.folder)

    def kernels(self, file, version):
        path = f"{os.environ['PATH']}:{toolkit(version).parent}"
        return kernels_by_name(
            self.result("inspect", "--calls", file, env=os.environ | {"PATH": path})
        )

    def test_maxwell_calls_are_told_from_jumps(self):
        self.compile("12.1", "-arch=sm_52", "-rdc=true")
        nvlink = toolkit("12.1").with_name("nvlink")
        tool(nvlink, "-arch=sm_52", "k.cubin", "-o", "linked.cubin", cwd=self.folder)
        kernels = self.kernels("linked.cubin", "12.1")
        listing = tool(nvlink.with_name("nvdisasm"), "-c", self.folder / "linked.cubin")
        self.assertIn("BRANCH_TARGETS", listing)
        self.assertEqual(kernels["switches"]["calls"], [])
        self.assertEqual(sites(kernels["indirect"], "indirect"), listing.count("INDIRECT_CALL"))
        self.assertEqual(kernels["indirect"]["stack_bytes"], kernels["direct"]["stack_bytes"])
        recurses = kernels["recurses"]
        self.assertEqual({call["callee"] for call in recurses["calls"]}, {"descend(int)"})
        self.assertEqual(recurses["unbounded_stack"]["cause"], "recursion")

    def test_the_hash_of_pascal_code_follows_its_first_control_word(self):
        self.compile("12.8", "-arch=sm_61")
        cubin = self.folder / "k.cubin"
        before = self.kernels(cubin, "12.8")
        sections = tool("readelf", "--wide", "--sections", cubin)
        offset = re.search(r" \.text\._Z8switches\w+ +PROGBITS +\w+ (\w+)", sections)[1]
        code = bytearray(cubin.read_bytes())
        code[int(offset, 16)] ^= 1  # the first instruction's stall count
        cubin.write_bytes(code)
        after = self.kernels(cubin, "12.8")
        changed = [name for name in before if before[name]["code_hash"] != after[name]["code_hash"]]
        self.assertEqual(changed, ["switches"])

    def test_a_too_new_nvdisasm_says_which_is_needed(self):
        if "release 12" in tool(os.environ["NVDISASM"], "--version"):
            self.skipTest("this nvdisasm reads Volta")
        self.compile("12.8", "-arch=sm_70")
        bare = os.environ | {"PATH": str(self.folder)}
        done = self.callcost("inspect", "--calls", "k.cubin", "--json", "-", env=bare)
        self.assertIn("cannot read sm_70 code, which takes the nvdisasm of CUDA 12", done.stderr)
        direct = kernels_by_name(json.loads(done.stdout))["direct"]
        self.assertIsNone(direct["calls"])
        self.assertGreater(direct["registers"], 0)

    def test_a_log_with_no_cumulative_stack_gives_no_stack_of_0(self):
        log = self.compile("12.1", "-arch=sm_80")
        self.assertNotIn("cumulative", log)
        logged = kernels_by_name(self.result("inspect", "-", input=log))
        true_stack = self.kernels("k.cubin", "12.1")["indirect"]["stack_bytes"]
        self.assertIsNone(logged["indirect"]["stack_bytes"])
        self.assertIn(
            logged["indirect"]["unbounded_stack"]["at_least_bytes"], range(1, true_stack + 1)
        )

    def test_a_debug_log_does_not_blame_a_kernel_for_the_function_printed_after_it(self):
        source = (SOURCES / "kernels.cu").read_text().replace("__maxnreg__(32)", "")
        log = self.compile("12.1", "-arch=sm_80", "-G", f"-I{SOURCES}", source=source)
        logged = kernels_by_name(self.result("inspect", "-", input=f"nvcc -G k.cu\n{log}"))
        for name, kernel in self.kernels("k.cubin", "12.1").items():
            if name != "recurses":
                self.assertEqual(logged[name]["stack_bytes"], kernel["stack_bytes"], name)
                self.assertIsNone(logged[name]["unbounded_stack"], name)


class Audit(ExperimentTest):
    def build_project(self, *words, env=None):
        project = self.folder / "project"
        project.mkdir()
        for name, text in TWO_UNITS.items():
            (project / name).write_text(text)
        words = [*map(str, words), "-rdc=true", *TWO_UNITS, "-o", "app"]
        subprocess.run(words, cwd=project, env=env, check=True, capture_output=True)
        entries = [{"directory": str(project), "file": f, "arguments": words} for f in TWO_UNITS]
        (project / "compile_commands.json").write_text(json.dumps(entries))

    def test_the_sm_90a_code_that_cuda_12_1_links_is_found(self):
        self.build_project(toolkit("12.1"), "-arch=sm_90a")
        result = self.result("audit", "project", "--only=as-built", "--build-dir=cache")
        self.assertEqual((result["arch"], result["agrees_with_binary"]), ("sm_90a", True))
        self.assertEqual(sites(result["builds"][0]["kernels"][0], "user"), 1)

    def test_debians_layout_serves_run_and_an_audit_for_volta(self):
        usr = Path(self.enterContext(tempfile.TemporaryDirectory()))
        nvcc, environment = lay_out_as_debian(usr, "12.1")
        chosen = ("--only=ecef-f32/lto", "--arch=sm_70", "--nvcc", nvcc)
        result = self.result("run", "--no-gpu", "--build-dir=out", *chosen, env=environment)
        self.assertEqual(by_name(result)["ecef-f32/lto"]["status"], "static")

        self.build_project(nvcc, "-arch=sm_70", "-fmad=false", env=environment)
        audit = ("audit", "project", "--only=lto", "--build-dir=cache")
        builds = builds_of(self.result(*audit, env=environment))
        self.assertEqual(sites(builds["as-built"]["kernels"][0], "user"), 1)
        self.assertEqual(sites(builds["lto"]["kernels"][0], "user"), 0)
        repair = builds["lto"]["edits"][-1]["lines"][0]
        self.assertEqual(shlex.split(repair)[-1], f"{usr}/lib/nvidia-cuda-toolkit/lib64/libnvvm.so")

    def test_the_projects_toolkit_gives_the_readers(self):
        self.build_project(toolkit("12.8"), "-arch=sm_70")
        result = self.result("audit", "project", "--only=as-built", "--build-dir=cache")
        (kernel,) = builds_of(result)["as-built"]["kernels"]
        self.assertEqual(sites(kernel, "user"), 1)

    def timed_audit(self, version, expect):
        """The command launches nothing, and lists the libraries of what is injected into it."""
        self.build_project(toolkit(version), "-arch=sm_80")
        driver = {
            "LD_LIBRARY_PATH": str(whole_driver(self.folder / "driver")),
            "MOCK_CUDA": "12040",
        }
        command = ["sh", "-c", 'ldd "$CUDA_INJECTION64_PATH" >libraries', "project/app"]
        audit = ["audit", "project", "--only=as-built", "--build-dir=cache", "--", *command]
        return self.callcost(*audit, expect=expect, env=os.environ | driver).stderr

    def test_the_tracer_links_to_the_cupti_of_the_projects_toolkit(self):
        conda = toolkit("12.1").resolve().parents[1]
        if not any(conda.glob("targets/*/include/cupti.h")):
            self.skipTest("this CUDA 12.1 has no CUPTI")
        self.assertIn("launched no kernel", self.timed_audit("12.1", expect=2))
        self.assertIn(f"libcupti.so.12 => {conda}/", (self.folder / "libraries").read_text())

    def test_a_toolkit_with_no_cupti_is_sent_for_that_of_its_own_release(self):
        self.assertRegex(
            self.timed_audit("12.8", expect=3), r"pip install .*nvidia-cuda-cupti-cu12==12\.8\.\*"
        )


if __name__ == "__main__":
    unittest.main()
