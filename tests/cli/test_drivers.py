"""Drivers of other releases than the toolkit's, as NVIDIA's stubs and a mock stand in for them."""

import os
import re
import subprocess
import unittest

from experiments import HARNESS
from mock_driver import SECOND_VERSION, SOURCE, build_driver, functions_of, stub_of, whole_driver
from support import NVCC, ROOT, CliTest, toolkit

RUN = ("run", "--only=ecef-f32/inline", "--build-dir=out")


def major_of(nvcc):
    return int(re.search(r"release (\d+)", subprocess.check_output([nvcc, "-V"], text=True))[1])


class Drivers(CliTest):
    def using(self, driver, **settings):
        return {"env": os.environ | {"LD_LIBRARY_PATH": str(driver)} | settings}

    def test_the_harness_needs_no_function_that_an_early_driver_lacks(self):
        (self.folder / "libcuda.so.1").symlink_to(stub_of("12.1"))
        said = subprocess.check_output([HARNESS, "--devices"], text=True, **self.using(self.folder))
        self.assertIn("finds no GPU", said)

    def test_nor_does_the_runtime_process_of_host(self):
        source = (ROOT / "harness/hosts/cuda/runtime_process.cpp").read_text()
        names = re.findall(r"CALLCOST_(?:CUDA|DRIVER)\((cu\w+)", source)
        (self.folder / "names.cpp").write_text(f"#include <cuda.h>\nNAMES {' '.join(names)}\n")
        mapped = subprocess.check_output([NVCC, "-E", self.folder / "names.cpp"], text=True)
        mapped = set(re.findall(r"\bcu[A-Z]\w+", mapped.rpartition("NAMES")[2]))
        self.assertIn("cuMemAlloc_v2", mapped)
        self.assertEqual(mapped - functions_of("12.1"), set())

    def test_a_driver_of_cuda_11_is_refused_before_anything_is_built(self):
        old = self.using(build_driver(self.folder / "driver", SOURCE), MOCK_CUDA="11040")
        said = self.callcost(*RUN, expect=3, **old).stderr
        self.assertRegex(said, r"for CUDA 11\.4, and callcost needs one for CUDA 12\.0 or later")
        self.assertFalse((self.folder / "out").exists())

    def test_a_toolkit_that_is_too_new_for_the_driver_is_refused_or_costs_its_rows(self):
        if major_of(NVCC) == 12:
            self.skipTest("every supported driver runs CUDA 12")
        driver = self.using(whole_driver(self.folder / "driver"), MOCK_CUDA="12040")
        cause = r"driver is for CUDA 12\.4, and cannot run what CUDA 1[3-9]"
        for command in RUN, ["calibrate"]:
            self.assertRegex(self.callcost(*command, expect=3, **driver).stderr, cause)
        self.assertFalse((self.folder / "out").exists())
        for command, name, rows in (
            ("host", "cuda-launch", "boundaries"),
            ("phases", "cuda", "apis"),
        ):
            only = (command, f"--only={name}", f"--build-dir={command}")
            result = self.result(*only, **driver)
            self.assertEqual(result[rows][0]["status"], "unavailable")
            self.assertRegex(result[rows][0]["reason"], cause)

    def test_what_the_harness_asks_of_a_driver_of_cuda_12(self):
        def reason(driver, **settings):
            options = self.using(driver, MOCK_CUDA="12000", **settings)
            result = self.result(*RUN, "--nvcc", toolkit("12.8"), expect=3, **options)
            self.assertEqual(result["device"]["driver_cuda"], "12.0")
            return result["variants"][0]["reason"]

        early = whole_driver(self.folder / "early")
        self.assertIn("cannot read an event: the first version", reason(early))
        late = whole_driver(self.folder / "late", SECOND_VERSION)
        self.assertIn("cannot read an event: the second version", reason(late))
        said = reason(early, MOCK_LOAD_ERROR="200")
        self.assertRegex(said, r"(?s)cannot load the cubin.*for CUDA 12\.0.*update the driver")


if __name__ == "__main__":
    unittest.main()
