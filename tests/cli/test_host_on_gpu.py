"""The rows of `callcost host` that need a GPU."""

import os
import sys
import unittest
from pathlib import Path

from hosts import CUDA_ROWS, HostTest, only


class HostOnGpu(HostTest):
    def test_launches_are_measured_and_queueing_spares_the_wait(self):
        rows = self.rows(*only("cuda-*"), "--largest", 10**6)
        if rows["cuda-launch"]["status"] == "unavailable":
            self.skipTest(rows["cuda-launch"]["reason"])
        for name in CUDA_ROWS:
            self.assert_measured(rows[name], [10**power for power in range(7)])
            self.assertGreater(rows[name]["first_call_ns"], 1000 * rows[name]["ns_per_call"])
        launch, queued, graph = (rows[name]["ns_per_call"] for name in CUDA_ROWS)
        self.assertLess(max(queued, graph), launch)

        opencl = self.rows(*only("opencl"), "--largest", 10**6)["opencl"]
        if opencl["status"] != "unavailable":
            self.assert_measured(opencl, [10**power for power in range(7)])
            drivers = [os.environ.get("OCL_ICD_FILENAMES"), *Path("/etc/OpenCL/vendors").glob("*")]
            if "nvidia" in str(drivers):
                self.assertEqual(opencl["device"], rows["cuda-launch"]["device"])


if __name__ == "__main__":
    outcome = unittest.main(exit=False).result
    sys.exit(77 if outcome.skipped else not outcome.wasSuccessful())
