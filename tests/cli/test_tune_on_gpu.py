"""`callcost tune` on programs that really run. Skipped as a whole where there is no GPU."""

import sys
import unittest

from experiments import devices
from projects import Tuned, changes_of, winner_of

MAIN = """
int main() {
  const int threads = 512 * 256;
  unsigned *values, first[256];
  cudaMalloc(&values, threads * sizeof(unsigned));
  cudaMemset(values, 0, threads * sizeof(unsigned));
  SET_UP;
  for (int launch = 0; launch < 3; ++launch) walk<<<512, 256>>>(values);
  if (cudaMemcpy(first, values, sizeof first, cudaMemcpyDeviceToHost)) return 1;
  for (unsigned value : first) printf("%u ", value);
}
"""
# A launch must be long enough that its own cost is far below the 2% by which replay and runs may
# differ. Otherwise the winner can get the times of the runs.
WALK = """
__global__ void walk(unsigned* values) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned value = values[index] + index;
  for (int i = 0; i < 20000; ++i) value = STEP;
  values[index] = value;
}
"""
NAMED = """
__device__ HINT unsigned step(unsigned value) { return (value ^ value >> 7) * 1664525U + 1; }
#define SET_UP
#define STEP step(value)
"""
# One block in 64 takes the other class, so the output shows whether the test of the type holds.
VIRTUAL = """
struct Rule { __device__ virtual unsigned step(unsigned) const = 0; };
struct Usual : Rule {
  __device__ unsigned step(unsigned v) const override { return v * 1664525U + 1; }
};
struct Rare : Rule { __device__ unsigned step(unsigned v) const override { return v + (v >> 3); } };
__device__ Rule* rules[2];
__global__ void make_rules() { rules[0] = new Rare; rules[1] = new Usual; }
__global__ void walk(unsigned* values) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  const Rule* rule = rules[index / 128 % 64 != 0];
  unsigned value = values[index] + index;
  for (int i = 0; i < 2000; ++i) value = rule->step(value);
  values[index] = value;
}
#define SET_UP make_rules<<<1, 1>>>()
"""


class OnGpu(Tuned):
    def search(self, source, *options):
        self.write({"a.cu": "#include <cstdio>\n" + source + MAIN})
        self.build = ("nvcc", f"-arch={devices()[0]['arch']}", "a.cu", "-o", "app")
        self.record(*self.build)
        return self.tune("--patch=../tuned.patch", "--seconds=120", *options, "--", "./app")

    def assert_patch_keeps_output(self, result):
        before = self.command("./app")
        self.assert_patch_gives_winner(result, "app", *self.build)
        self.assertEqual(self.command("./app"), before)

    def test_a_tiny_callee_is_inlined_after_replay_and_runs_confirm_it(self):
        result = self.search(NAMED.replace("HINT", "__noinline__") + WALK)
        winner = winner_of(result)
        self.assertIn(("inline", "step", None), changes_of(winner))
        self.assertEqual(winner["timed_by"], "replay", result["text"])
        self.assertLess(winner["confirmation"]["high"], 0.9)
        self.assert_patch_keeps_output(result)

    def test_a_virtual_call_becomes_direct_and_the_other_class_still_works(self):
        result = self.search(VIRTUAL, "--only=direct:Usual*")
        winner = winner_of(result)
        self.assertEqual([change[:2] for change in changes_of(winner)], [("direct", "Usual::step")])
        self.assertEqual((winner["timed_by"], winner["output_differences"]), ("runs", []))
        self.assert_patch_keeps_output(result)

    def test_nothing_is_recommended_where_nothing_helps(self):
        options = ("--try=same=-DIDLE", "--try=slow=-Xptxas -O0")
        result = self.search(NAMED.replace("HINT", "") + WALK, *options)
        self.assertIsNone(winner_of(result))
        self.assertIn("Nothing is recommended. The search tried", result["text"])


if __name__ == "__main__":
    if not devices():
        sys.exit(77)
    unittest.main()
