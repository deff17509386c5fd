"""`callcost phases` on a real GPU. Skipped as a whole where there is none."""

import sys
import unittest

from experiments import devices
from phase_runs import WORKLOADS, PhasesTest


class PhasesOnGpu(PhasesTest):
    def test_every_way_to_the_gpu_is_measured_and_verified(self):
        # More groups than one row of a Vulkan dispatch holds, and a ragged last piece.
        arguments = self.arguments("cuda", "thrust-cuda", "*-nvidia", elements=2**24 + 257)
        rows = self.rows(arguments)
        for name, row in rows.items():
            if row["status"] != "unavailable":
                with self.subTest(name):
                    self.assert_measured(row)
                    self.assertEqual(row["hardware"], self.saved["gpu"]["name"])
                    self.assertGreaterEqual(row["payback_runs"], 1)
        for workload in WORKLOADS:
            pageable, pinned, streams = (
                rows[f"{workload}/cuda-{way}"]["phases_ns"]
                for way in ["pageable", "pinned", "streams"]
            )
            self.assertLess(pinned["copy_in"], pageable["copy_in"])
            # The copies are in the kernel phase, and nowhere else.
            self.assertGreater(streams["kernel"], pinned["kernel"])
            self.assertLess(streams["copy_in"] + streams["copy_out"], streams["kernel"] / 20)


if __name__ == "__main__":
    if not devices():
        sys.exit(77)
    unittest.main()
