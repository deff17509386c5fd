"""`callcost phases` on a real GPU, with one test for each API.

An API is skipped only where the machine lacks what it needs, which is found out here and not from
the result. Otherwise its rows must be measured. With no GPU the whole suite is skipped.
"""

import os
import sys
import unittest
from pathlib import Path

from experiments import devices
from phase_runs import WORKLOADS, PhasesTest


class PhasesOnGpu(PhasesTest):
    def require_nvidia_driver(self, variables, folders):
        """The first of the loader's variables that is set replaces its usual folders."""
        given = next(filter(None, map(os.environ.get, variables)), None)
        places = given.split(":") if given else folders
        files = [file for place in map(Path, places) for file in [place, *place.glob("*")]]
        if not any("nvidia" in file.name for file in files):
            self.skipTest(f"NVIDIA's driver is not registered in {' or '.join(places)}")

    def measure(self, *names):
        # More groups than one row of a Vulkan dispatch holds, and a ragged last piece.
        rows = self.rows(self.arguments(*names, elements=2**24 + 257))
        for key in [f"{workload}/{name}" for workload in WORKLOADS for name in names]:
            with self.subTest(key):
                self.assertIn(key, rows, self.shown)
                self.assert_measured(rows[key])
                self.assertEqual(rows[key]["hardware"], self.saved["gpu"]["name"])
                self.assertGreaterEqual(rows[key]["payback_runs"], 1)
        return rows

    def test_cuda_is_measured_and_pinning_and_streams_shorten_its_copies(self):
        ways = ["cuda-pageable", "cuda-pinned", "cuda-streams"]
        rows = self.measure(*ways)
        for workload in WORKLOADS:
            pageable, pinned, streams = (rows[f"{workload}/{way}"]["phases_ns"] for way in ways)
            self.assertLess(pinned["copy_in"], pageable["copy_in"])
            # The copies are in the kernel phase, and nowhere else.
            self.assertGreater(streams["kernel"], pinned["kernel"])
            self.assertLess(streams["copy_in"] + streams["copy_out"], streams["kernel"] / 20)

    def test_thrust_is_measured(self):
        self.measure("thrust-cuda")

    def test_opencl_is_measured(self):
        self.require("opencl")
        if "nvidia" not in os.environ.get("OCL_ICD_FILENAMES", ""):
            variables = ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"]
            self.require_nvidia_driver(variables, ["/etc/OpenCL/vendors"])
        self.measure("opencl-nvidia")

    def test_vulkan_is_measured(self):
        self.require("vulkan", "glslang")
        folders = [f"{root}/vulkan/icd.d" for root in ["/etc", "/usr/local/share", "/usr/share"]]
        self.require_nvidia_driver(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"], folders)
        self.measure("vulkan-nvidia")


if __name__ == "__main__":
    if not devices():
        sys.exit(77)
    outcome = unittest.main(exit=False, verbosity=2).result
    sys.exit(77 if len(outcome.skipped) == outcome.testsRun else not outcome.wasSuccessful())
