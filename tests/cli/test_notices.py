"""What ptxas and nvlink say of a kernel reaches the user, in every command."""

import json
import unittest

from builds import WIDE, CompilingTest, by_name
from support import NVCC

HOPPER = "-gencode=arch=compute_90a,code=sm_90a"
PIPELINE = r"""
__global__ void __launch_bounds__(128) tile(float* out, long a, long b, int n) {
  float d[4] = {};
#ifdef CALLS
  printf("%d", n);
#endif
  for (int i = 0; i < n; ++i) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    for (int k = 0; k < 2; ++k) {
      asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 "
                   "{%0,%1,%2,%3}, %4, %5, 1, 1, 1, 0, 0;"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(a + i + k), "l"(b + i + k));
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  for (int j = 0; j < 4; ++j) out[threadIdx.x * 4 + j] = d[j];
}
__global__ void fill(float* out) { *out = 1; }
"""
ROLES = f"""#define N 24
__global__ void __launch_bounds__(384, 1) roles(float* p, int n) {{
  if (threadIdx.x < 128) {{ asm volatile("setmaxnreg.dec.sync.aligned.u32 24;"); return; }}
  asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
  {WIDE}  p[threadIdx.x] = s;
}}
int main() {{ roles<<<1, 384>>>(nullptr, 0); }}
"""
HEAVY = f"""#define N 48
__device__ __noinline__ float heavy(const float* p, int n) {{
  {WIDE}  return s;
}}
"""
CAPPED = "__global__ void __launch_bounds__(1024, 2) k(float* p, int n) { *p = heavy(p, n); }\n"


def said(done):
    return " ".join((done.stdout + done.stderr).split())


class Logs(CompilingTest):
    def test_a_call_that_serialises_wgmma(self):
        self.write("k.cu", "#include <cstdio>" + PIPELINE)
        self.nvcc("-cubin", "-Xptxas=-v", "k.cu", arch=HOPPER, log="old.log")
        self.nvcc("-cubin", "-Xptxas=-v", "-DCALLS", "k.cu", arch=HOPPER, log="new.log")
        kernels = by_name(self.result("inspect", "new.log"))
        self.assertEqual(kernels["fill"]["notices"], [])
        self.assertIn("C7510", [notice["code"] for notice in kernels["tile"]["notices"]])
        self.assertIsNone(self.result("inspect", "k.cubin")["kernels"][0]["notices"])
        self.callcost("inspect", "new.log", "--json", "saved.json")
        for arguments in (["inspect", "new.log"], ["report", "saved.json"]):
            self.assertIn("Inline the callee", said(self.callcost(*arguments)))
        self.assertRegex(said(self.callcost("diff", "old.log", "new.log")), "New notices.*C7510")
        self.assertRegex(said(self.callcost("diff", "new.log", "old.log")), "are gone.*C7510")
        self.assertNotIn("C7510", said(self.callcost("diff", "new.log", "saved.json")))

    def test_a_notice_stays_with_its_architecture_and_its_callers(self):
        self.write(
            "k.cu",
            HEAVY.replace("48", "(__CUDA_ARCH__ == 900 ? 48 : 2)")
            + CAPPED
            + "__global__ void other(float* p) { *p = 1; }\n",
        )
        self.nvcc(
            *("-fatbin", "-Xptxas=-v,-warn-spills", "-gencode=arch=compute_80,code=sm_80", "k.cu"),
            arch="-gencode=arch=compute_90,code=sm_90",
            log="k.log",
        )
        kernels = self.result("inspect", "k.log")["kernels"]
        self.assertEqual(len(kernels), 4)
        noticed = [(kernel["name"], kernel["arch"]) for kernel in kernels if kernel["notices"]]
        self.assertEqual(noticed, [("k(float*, int)", "sm_90")])

    def test_a_log_with_only_a_register_cap_error(self):
        self.write("f.cu", HEAVY)
        self.write(
            "k.cu",
            "__device__ float heavy(const float*, int);\n"
            + CAPPED
            + "int main() { k<<<1, 1>>>(0, 0); }\n",
        )
        self.nvcc("-rdc=true", "k.cu", "f.cu", log="k.log")
        (kernel,) = self.result("inspect", "k.log")["kernels"]
        self.assertEqual((kernel["name"], kernel["registers"]), ("k(float*, int)", None))
        text = said(self.callcost("inspect", "k.log"))
        self.assertIn("max regcount of 32 calls function 'heavy(float const*, int)'", text)
        self.assertIn("use LTO", text)


class Builds(CompilingTest):
    def test_run_shows_why_a_variant_failed_and_the_result_opens(self):
        self.write("e/callee.cu", HEAVY.replace("__noinline__", ""))
        self.write(
            "e/kernel.cu",
            "__device__ float heavy(const float*, int);\n"
            "__global__ void __launch_bounds__(1024, 2) k(const float* p, float* out, int n) {\n"
            "  out[threadIdx.x] = heavy(p, n);\n}\n",
        )
        self.write(
            "e/experiment.toml",
            '[workloads.w]\ncallee = "callee.cu"\nkernel = "kernel.cu"\nfunctions = ["heavy"]\n'
            'elements = 1024\ntolerance = 0\nboundaries = ["inline", "rdc"]\n'
            'flags = ["-Xptxas=-warn-spills"]\n'
            'arguments = [{ input = "p", type = "float", uniform = [0, 1] },\n'
            '{ output = "out", type = "float", reference = "baseline" },\n'
            '{ value = 1, type = "int" }]\n',
        )
        arguments = ("run", "e", "--no-gpu", "--arch=sm_90", "--build-dir=out", "--json=r.json")
        text = said(self.callcost(*arguments, expect=3))
        self.assertRegex(text, "inline: Registers are spilled")
        self.assertRegex(text, "widen the kernel's launch bounds.*rdc: entry function")
        self.assertIn("w/rdc", self.callcost("inspect", "r.json", "--json=i.json").stdout)
        self.callcost("diff", "r.json", "r.json", "--json=d.json")
        self.callcost("report", "r.json", "i.json", "d.json")
        self.callcost("diff", "r.json", "r.json", "--fail-on=registers>0", expect=2)

    def test_audit_weighs_a_dropped_setmaxnreg(self):
        self.write("project/roles.cu", ROLES)
        command = [NVCC, HOPPER, "-rdc=true", "-c", "roles.cu", "-o", "roles.o"]
        entry = {
            "directory": str(self.folder / "project"),
            "file": "roles.cu",
            "arguments": command,
        }
        self.write("project/compile_commands.json", json.dumps([entry]))
        arguments = ("audit", "project", "--only=no-rdc", "--build-dir=cache", "--json=a.json")
        text = said(self.callcost(*arguments))
        result = json.loads((self.folder / "a.json").read_text())
        codes = [[n["code"] for n in b["kernels"][0]["notices"]] for b in result["builds"]]
        self.assertEqual(codes, [["C7504"], []])
        self.assertIn("Compile this unit without -rdc", text)
        self.assertTrue(result["advice"][0]["recommended"])
        self.assertIn("ignored setmaxnreg", result["advice"][0]["summary"])


if __name__ == "__main__":
    unittest.main()
