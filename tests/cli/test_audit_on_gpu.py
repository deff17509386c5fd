"""Real programs under the real tracer. Skipped as a whole where there is no GPU."""

import sys
import unittest

from experiments import devices
from projects import ADVANCE, DRIVER_CALLS, FILL, ProjectTest, builds_of, kernels_of


class OnGpu(ProjectTest):
    def test_lto_is_timed_faster_in_a_program_and_in_a_shared_library(self):
        self.rewrite(
            "start.cc",
            lambda _: "int run(int, char**);\nint main(int n, char** a) { return run(n, a); }\n",
        )
        self.rewrite(
            "CMakeLists.txt",
            lambda text: (
                text.replace("add_sub", "set(CMAKE_POSITION_INDEPENDENT_CODE ON)\nadd_sub")
                + "add_library(shared SHARED main.cu alone.cu save.cc)\n"
                + "target_compile_definitions(shared PRIVATE main=run)\n"
                + "target_link_libraries(shared PRIVATE physics)\n"
                + "add_executable(start start.cc)\n"
                + "target_link_libraries(start PRIVATE shared)\n"
            ),
        )
        arch = devices()[0]["arch"].removeprefix("sm_")
        self.command("cmake", "-B", "build", "-GNinja", f"-DCMAKE_CUDA_ARCHITECTURES={arch}")
        self.command("ninja", "-C", "build")
        for target, program in [("app", "build/app"), ("shared", "build/start")]:
            with self.subTest(target):
                result = self.audit(
                    *("build", "--target", target, "--only=lto", "--seconds=0"),
                    *("--timing=runs", "--compare", "out.bin", "--", program, "out.bin"),
                )
                own, lto = builds_of(result).values()
                self.assertIs(result["agrees_with_binary"], True)
                self.assertEqual(
                    (own["output_differences"], own["caveats"], lto["caveats"]), ([], [], [])
                )
                self.assertEqual(result["unrepeatable_outputs"], [])
                advance = kernels_of(lto)[ADVANCE]
                self.assertEqual((advance["launches"], advance["ratio"]["verdict"]), (3, "faster"))
                self.assertEqual(advance["occupancy"]["block_size"], 128)
                self.assertLess(kernels_of(lto)[FILL]["time_ns"], advance["time_ns"] / 10)


class DriverCalls(ProjectTest):
    def test_no_kernel_that_calls_into_the_driver_is_said_to_be_other_code(self):
        (self.project / "k.cu").write_text(DRIVER_CALLS)
        # For "native", nvcc opens the GPU from under the audit's overlay.
        self.command("nvcc", "-arch=native", "k.cu", "-o", "k")
        self.write_database("nvcc -arch=native k.cu -o k")
        options = ("--only=as-built", "--seconds=0", "--timing=runs")
        (build,) = self.audit(".", *options, "--", "./k")["builds"]
        self.assertEqual([kernel["launches"] for kernel in build["kernels"]], [1] * 5)
        self.assertEqual(build["caveats"], [])


class Against(ProjectTest):
    def test_a_revision_with_half_the_steps_takes_half_the_time(self):
        arch = devices()[0]["arch"].removeprefix("sm_")
        for folder in ("old", "new"):
            self.command("cmake", "-B", folder, "-GNinja", f"-DCMAKE_CUDA_ARCHITECTURES={arch}")
            self.command("ninja", "-C", folder)
            self.rewrite("main.cu", lambda text: text.replace("++step", "step += 2"))
        result = self.audit("new", "--target=app", "--against=old", "--seconds=0", "--", "new/app")
        kernels = kernels_of(builds_of(result)["as-built"])
        self.assertEqual(kernels[ADVANCE]["code_change"], "changed")
        self.assertAlmostEqual(kernels[ADVANCE]["ratio"]["value"], 0.5, delta=0.1)
        self.assertNotEqual(kernels[FILL]["code_change"], "changed")


if __name__ == "__main__":
    if not devices():
        sys.exit(77)
    unittest.main()
