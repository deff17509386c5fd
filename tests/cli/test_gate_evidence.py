"""A gate passes only on kernels that it has read in full, with their final figures."""

import json
import unittest

from builds import WIDE, CompilingTest, by_name, tool
from reports import link_report, report

NO_STACK = "max_stack_bytes = 0"
ANY_STACK = "max_stack_bytes = 100000"
NO_SPILLS = "max_spill_bytes = 0"
SMALL = "__global__ void small(float* o) { *o = 1; }\nvoid go() { small<<<1, 1>>>(0); }\n"
BIG = f"__global__ void big(float* p, int n) {{\n{WIDE}  *p = s;\n}}\n"

STACKS = """#include <alloca.h>
__device__ __noinline__ int odd(const int* t, int i);
__device__ __noinline__ int even(const int* t, int i) { return t[i] ? odd(t, i + 1) * t[i] : 1; }
__device__ int odd(const int* t, int i) { return t[i] ? even(t, i + 2) * t[i] + t[1] : 2; }
__device__ int fib(int n) { return n < 2 ? n : fib(n - 1) * fib(n - 2) + n; }
__device__ __noinline__ int scratch(const int* t) {
  int* s = (int*)alloca(t[0] * sizeof(int));
  for (int j = 0; j < t[0]; ++j) s[j] = t[j] * threadIdx.x;
  return s[t[1]];
}
__device__ __noinline__ int table(int s) {
  alignas(64) int t[32];
  for (int i = 0; i < 32; ++i) t[i] = s * i;
  return t[s & 31];
}
__global__ void mutual(int* t) { *t = even(t, threadIdx.x); }
__global__ void beside_a_frame(int* t) { *t = fib(t[0]) + table(t[1]); }
__global__ void allocates(int* t) { *t = scratch(t); }
__global__ void bounded(int* t) { *t = table(*t); }
"""

VIRTUAL = """struct Node { __device__ virtual int sum() const; Node* next; int value; };
__device__ int Node::sum() const { return next ? next->sum() * value + 1 : value; }
__global__ void make(Node** p) { *p = new Node; }
__global__ void walks(Node** p, int* out) { *out = (*p)->sum(); }
"""


class Stacks(CompilingTest):
    def test_an_unbounded_stack_is_null_with_its_least_size_and_its_cause(self):
        self.write("k.cu", STACKS)
        for arch, *flags in (
            ["sm_75", "-cubin"],
            ["sm_90", "-cubin", "-G"],
            ["sm_90", "-c"],
            ["sm_120", "-cubin"],
            ["sm_90", "-rdc=true", "-dlink", "-cubin", "-Xnvlink=-kernels-used=*"],
        ):
            with self.subTest(arch=arch, flags=flags):
                self.nvcc(*flags, "-lineinfo", "k.cu", "-o", "k.bin", arch=f"-arch={arch}")
                kernels = by_name(self.result("inspect", "k.bin"))
                self.assertGreaterEqual(kernels.pop("bounded")["stack_bytes"], 128)
                self.assertEqual({k["stack_bytes"] for k in kernels.values()}, {None})
                stacks = {name: kernel["unbounded_stack"] for name, kernel in kernels.items()}
                self.assertEqual(
                    {name: stack["cause"] for name, stack in stacks.items()},
                    {"mutual": "recursion", "beside_a_frame": "recursion", "allocates": "alloca"},
                )
                self.assertEqual(stacks["beside_a_frame"]["function"], "fib(int)")
                self.assertEqual(stacks["beside_a_frame"]["line"], 5)
                self.assertGreaterEqual(stacks["beside_a_frame"]["at_least_bytes"], 128)
        self.assertIn("at least", self.gate(NO_STACK, "k.bin", name="mutual", expect=1))
        self.assertIn("calls alloca at k.cu", self.gate(ANY_STACK, "k.bin", expect=2))
        self.gate(ANY_STACK, "k.bin", name="bounded", expect=0)

    def test_a_virtual_call_that_may_lead_back(self):
        self.write("k.cu", VIRTUAL)
        self.nvcc("-cubin", "k.cu")
        kernels = by_name(self.result("inspect", "k.cubin"))
        self.assertEqual(kernels["make"]["stack_bytes"], 0)
        self.assertEqual(kernels["walks"]["unbounded_stack"]["cause"], "indirect")
        self.assertIn("Node::sum() const calls through", self.gate(ANY_STACK, "k.cubin", expect=2))

    def test_a_log_shows_the_frame_that_ptxas_left_out(self):
        self.write("k.cu", STACKS)
        self.nvcc("-cubin", "-Xptxas=-v", "k.cu", log="k.log")
        self.gate(NO_STACK, "k.log", name="mutual", expect=1)
        self.assertIn("left out", self.gate(ANY_STACK, "k.log", name="mutual", expect=2))
        self.gate(ANY_STACK, "k.log", name="bounded", expect=0)


class Spills(CompilingTest):
    def test_pressure_counts_in_all_that_a_kernel_reaches_and_saves_do_not(self):
        self.write(
            "k.cu",
            f"__device__ __noinline__ float inner(const float* p, int n) {{\n{WIDE}return s; }}\n"
            "__device__ __noinline__ float outer(const float* p, int n) {\n"
            "  return inner(p, n) * p[3] + inner(p + 1, n) * p[4]; }\n"
            "__global__ void k(float* p, int n) { *p = outer(p, n); }\n",
        )
        for size in (4, 48):
            self.nvcc(
                *("-rdc=true", "-dlink", "-cubin", "-maxrregcount=32", f"-DN={size}", "k.cu"),
                *("-Xptxas=-v", "-Xnvlink=-v", "-o", f"{size}.cubin"),
                log=f"{size}.log",
            )
        light, heavy = (
            self.result("inspect", f"{size}.cubin", "--spills")["kernels"][0] for size in (4, 48)
        )
        self.assertEqual({spill["kind"] for spill in light["spills"]}, {"save"})
        self.assertEqual((light["pressure_store_bytes"], heavy["spill_store_bytes"]), (0, 0))
        self.assertGreater(heavy["pressure_store_bytes"], 64)
        self.gate(NO_SPILLS, "4.cubin", expect=0)
        self.gate(NO_SPILLS, "48.cubin", expect=1)
        self.callcost("diff", "4.cubin", "48.cubin", "--fail-on=spills>0", expect=1)
        # A log has one figure for both kinds, so it settles a rule only where either would.
        self.assertIn("register saves", self.gate(NO_SPILLS, "48.log", expect=2))
        self.gate("max_spill_bytes = 10000", "48.log", expect=0)
        self.callcost("diff", "4.log", "48.log", "--fail-on=spills>0", expect=2)
        self.callcost("diff", "48.log", "48.log", "--fail-on=spills>0")

    def test_spills_to_shared_memory_count(self):
        self.write(
            "k.cu",
            "#define N 30\n__global__ void __launch_bounds__(256, 8) k(float* p, int n) {\n"
            f'  asm volatile(".pragma \\"enable_smem_spilling\\";");\n{WIDE}  *p = s;\n}}\n',
        )
        self.nvcc("-cubin", "k.cu")
        spills = self.result("inspect", "k.cubin", "--spills")["kernels"][0]["spills"]
        self.assertIn(True, [spill["in_shared_memory"] for spill in spills])
        self.assertIn("pressure, to shared", self.gate(NO_SPILLS, "k.cubin", "--spills", expect=1))


class Inputs(CompilingTest):
    def test_code_that_is_not_compiled_yet_is_not_passed_over(self):
        self.write("a.cu", SMALL)
        self.write("b.cu", "#define N 4\n" + BIG)
        self.write("c.cu", "__device__ float helper(float x) { return x; }\n")
        self.nvcc("-c", "a.cu")
        self.nvcc("-c", "b.cu", "-o", "ptx.o", arch="-arch=compute_90")
        self.nvcc("-c", "c.cu", arch="-arch=compute_90")
        self.nvcc("-dc", "b.cu", "-o", "lto.o", arch="-gencode=arch=compute_90,code=lto_90")
        self.nvcc("-shared", "-Xcompiler=-fPIC", "b.cu", "-o", "ptx.so", arch="-arch=compute_90")
        for member in ("ptx", "lto", "c"):
            tool("ar", "qc", f"{member}.a", "a.o", f"{member}.o", cwd=self.folder)
        self.assertIn("big(float*, int) only as PTX", self.gate(NO_SPILLS, "ptx.a", expect=2))
        self.assertIn("LTO code", self.gate(NO_SPILLS, "lto.a", expect=2))
        self.gate(NO_SPILLS, "a.o", "ptx.so", expect=2)
        self.callcost("diff", "a.o", "ptx.a", "--fail-on=registers>0", expect=2)
        self.callcost("diff", "ptx.a", "a.o", "--fail-on=registers>0", expect=2)
        self.callcost("inspect", "ptx.a", "--json", "saved.json")
        self.gate(NO_STACK, "saved.json", expect=2)
        # What is not selected, or holds no kernel, hides nothing.
        self.gate(NO_SPILLS, "ptx.a", "--exclude=big", expect=0)
        self.gate(NO_SPILLS, "ptx.a", name="small", expect=0)
        self.gate(NO_SPILLS, "c.a", expect=0)

    def test_relocatable_code_is_not_final(self):
        self.write(
            "k.cu",
            "__shared__ float tile[2000];\n"
            "__global__ void k(float* o) { tile[int(*o)] = 2; __syncthreads(); *o = tile[5]; }\n"
            "__global__ void l(float* o) { tile[int(*o)] = 1; __syncthreads(); *o = tile[6]; }\n",
        )
        self.write("a.cu", SMALL)
        self.nvcc("-dc", "k.cu")
        self.nvcc("-c", "a.cu")
        tool("ld", "-r", "a.o", "k.o", "-o", "both.o", cwd=self.folder)
        for binary in ("k.o", "both.o"):
            self.assertIn("not final", self.gate("max_shared_bytes = 100", binary, expect=2))

    def test_a_namesake_hides_no_breach(self):
        self.write(
            "u.cu",
            "__device__ float far(float);\n__global__ void k(float* p, int n) {\n  float a[N];\n"
            "  for (int i = 0; i < N; ++i) a[i] = p[i];\n  *p = far(a[n % N]);\n}\n"
            "int main() { k<<<1, 1>>>(0, 0); }\n",
        )
        self.write("v.cu", "__device__ float far(float x) { return x * 2; }\n")
        (self.folder / "build").mkdir()
        verbose = ("-Xptxas=-v", "-Xnvlink=-v", "-rdc=true")
        self.nvcc(*verbose, "-c", "-DN=99", "u.cu", "-o", "build/product.o", log="build.log")
        self.nvcc(*verbose, "-DN=1", "u.cu", "v.cu", "-o", "build/test", log="build.log")
        self.gate(NO_STACK, "build/test", expect=0)
        for inputs in (["build/product.o", "build/test"], ["build"], ["build.log"]):
            self.gate(NO_STACK, *inputs, expect=1)

    def test_two_folders_are_compared_file_by_file(self):
        self.write("k.cu", BIG)
        for folder in ("old", "new"):
            (self.folder / folder).mkdir()
        for size, path in ((4, "old/app"), (40, "old/test"), (40, "new/app")):
            self.nvcc("-cubin", f"-DN={size}", "k.cu", "-o", path)
        self.callcost("diff", "old", "new", "--fail-on=registers>0", expect=1)

    def test_a_failed_build_passes_no_gate(self):
        self.write("a.cu", SMALL)
        self.nvcc("-c", "-Xptxas=-v", "a.cu", log="good.log")
        good = (self.folder / "good.log").read_text()
        self.gate(NO_SPILLS, "good.log", expect=0)
        for source in (
            "__global__ void k() { undeclared; }",
            "#include <absent.h>",
            "__device__ int f();\n__global__ void k(int* p) { *p = f(); }",
            "__global__ void k(int* p) { __shared__ int s[99999]; s[*p] = 1; *p = s[p[1]]; }",
        ):
            with self.subTest(source):
                self.write("bad.cu", source + "\n")
                self.write("bad.log", good)
                self.nvcc("-c", "bad.cu", log="bad.log")
                self.assertIn("build that failed", self.gate(NO_SPILLS, "bad.log", expect=2))
                self.callcost("diff", "good.log", "bad.log", "--fail-on=stack>0", expect=2)

    def test_every_input_has_to_say_something(self):
        self.write("good.log", report("k"))
        self.write("quiet.log", "[100%] Built target app\n")
        self.write("empty.log", "")
        self.write("host.log", "ptxas info    : 0 bytes gmem\n")
        self.write("linked.log", link_report("other", 200))
        self.gate(NO_STACK, "good.log", "quiet.log", expect=2)
        self.gate(NO_STACK, "good.log", "empty.log", expect=2)
        self.gate(NO_STACK, "good.log", "host.log", expect=0)
        # The link's record names no architecture, so it may be of the one that is asked for.
        self.gate("max_registers = 64", "good.log", "linked.log", "--arch=sm_80", expect=2)
        self.gate('max_registers = 64\narch = "sm_80"', "good.log", "linked.log", expect=2)


class Meanings(CompilingTest):
    def test_calls_are_counted_alike_everywhere(self):
        arguments = ("--no-gpu", "--arch=sm_90", "--only=ecef-chain/rdc", "--build-dir=out")
        table = self.callcost("run", *arguments, "--json", "run.json").stdout.splitlines()
        (row,) = json.loads((self.folder / "run.json").read_text())["variants"]
        sites = sum(call["sites"] for call in row["calls"] if call["kind"] != "helper")
        self.assertGreater(sites, 1)
        self.assertEqual(row["call_sites"], sites)
        titles = next(line for line in table if line.startswith("variant"))
        cells = next(line for line in table if line.startswith("rdc"))
        self.assertTrue(cells[: titles.index("calls") + len("calls")].endswith(f" {sites}"))
        self.gate(f"max_user_calls = {sites}", "run.json", expect=0)
        self.gate(f"max_user_calls = {sites - 1}", "run.json", expect=1)

    def test_no_small_callee_is_blamed_for_a_kernels_registers(self):
        self.write(
            "k.cu",
            "#define N 40\n__device__ __noinline__ float nudge(float x) { return x * x + 1; }\n"
            + BIG.replace("a[i] = a[i] *", "a[i] = (i ? a[i] : CALL) *"),
        )
        for call in ("a[0] / a[1]", "nudge(a[0])", "float(sin(double(a[0])))"):
            self.nvcc("-cubin", f"-DCALL={call}", "k.cu")
            (kernel,) = self.result("inspect", "k.cubin", "--calls")["kernels"]
            self.assertTrue(kernel["calls"])
            self.assertEqual(kernel["registers_set_by"], kernel["name"])

    def test_sarif_describes_its_rules_and_places_a_kernel_at_its_line(self):
        self.write("k.cu", "// one\n// two\n" + BIG)
        for size in (4, 40):
            self.nvcc("-cubin", "-lineinfo", f"-DN={size}", "k.cu", "-o", f"{size}.cubin")
        done = self.callcost(
            "diff", "4.cubin", "40.cubin", "--fail-on=registers>0", "--format=sarif", expect=1
        )
        (run,) = json.loads(done.stdout)["runs"]
        for rule in run["tool"]["driver"]["rules"]:
            for part in ("shortDescription", "fullDescription", "help"):
                self.assertTrue(rule[part]["text"])
        place = run["results"][0]["locations"][0]["physicalLocation"]
        self.assertEqual(
            (place["artifactLocation"]["uri"], place["region"]["startLine"]), ("k.cu", 3)
        )


if __name__ == "__main__":
    unittest.main()
