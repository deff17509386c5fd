"""`run --explain` on a real GPU. Skipped as a whole where there is none."""

import sys
import unittest

from experiments import ExperimentTest, devices

# Of the experiment "by_reference". A step loads and stores six words of the generator's state.
WARPS, STEPS = 262144 // 32, 200
STATE_TRAFFIC_BYTES = WARPS * 32 * STEPS * 6 * 4


class ExplainOnGpu(ExperimentTest):
    def test_a_curand_state_that_is_passed_by_reference_is_explained_and_counted(self):
        self.start_from("by_reference")
        variants = self.variants("--explain", "--only=walk/rdc", "--seconds=0.02")
        cause = variants["walk/rdc"]["cause"]
        self.assertGreater(cause["by_reference"], 0.7, cause)
        self.assertLessEqual(abs(cause["unexplained"]), 0.15, cause)

        reason = variants["walk/rdc"]["counters_reason"] or ""
        if "INSUFFICIENT_PRIVILEGES" in reason:
            self.assertEqual(set(variants["walk/rdc"]["counters"].values()), {None})
            self.skipTest(reason)
        self.assertEqual(reason, "")
        inline, rdc = (variants[name]["counters"] for name in ("walk/inline", "walk/rdc"))
        for traffic in ("local_load_bytes", "local_store_bytes"):
            self.assertEqual(inline[traffic], 0)
            self.assertAlmostEqual(rdc[traffic] / STATE_TRAFFIC_BYTES, 1, delta=0.2)
        self.assertGreater(inline["executed_instructions"], WARPS * STEPS)
        self.assertGreater(rdc["executed_instructions"], inline["executed_instructions"])
        for counters in (inline, rdc):
            self.assertTrue(0.1 < counters["achieved_occupancy"] <= 1.01, counters)
            self.assertGreater(counters["instruction_fetch_stalls"], 0)


if __name__ == "__main__":
    if not devices():
        sys.exit(77)
    unittest.main()
