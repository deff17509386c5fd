"""`callcost tune` on small projects: with no GPU, and with times that a model gives."""

import fcntl
import json
import re
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from projects import TWO_UNITS, Tuned, builds_of, changes_of, snapshot, winner_of

MODELLED_RUN = (sys.executable, "-S", Path(__file__).with_name("modelled_run.py"))
LARGE = {
    "port.h": "#include <cuda_runtime.h>\r\n#include <math.h>\r\n"
    "#define HOT __device__ __forceinline__\r\n"
    "HOT double wave(double x) { return sin(x) / log(x); }\r\n",
    "a.cu": """#include "port.h"
static __device__ __noinline__ float step(float x) { return x * 0.5f + 0.25f; }
__global__ void k(double* p) {
  double x = step(*p);
#pragma unroll
  for (int i = 0; i < 6; ++i) x = wave(x);
  *p = x;
}
""",
    "other.cu": "__global__ void other(int* p) { *p = 1; }\n",
    "main.cpp": '#include "port.h"\nint main() {}\n',
    "Makefile": "app: a.o other.o main.o ; nvcc -arch=sm_90 $^ -o $@\n"
    "%.o: %.cu ; nvcc -arch=sm_90 -c $<\n"
    "main.o: main.cpp ; nvcc -arch=sm_90 -c $<\n"
    "a.o main.o: port.h\n",
}
SHAPES = """struct Shape { __device__ virtual float area(float) const = 0; };
struct Disc : Shape { __device__ float area(float x) const override { return 3 * x * x; } };
__device__ float mix(float x) { return __sinf(x) * __cosf(x) + __expf(x) / __logf(x); }
__global__ void k(Shape** shape, float* p, int n) {
  if (n == 0) *shape = new Disc;
  float v[40];
  for (int j = 0; j < 40; ++j) v[j] = p[threadIdx.x + 32 * j];
  v[0] = (*shape)->area(mix(v[1]) + mix(v[2]));
  for (int j = 0; j < 40; ++j) p[threadIdx.x + 32 * j] = v[j] * v[(j + 1) % 40];
}
int main() {}
"""
# The PTX has the constant of Disc::area twice once that function is inlined too.
DIRECT, NOINLINE, CAPPED = r"0f40400000[\s\S]*0f40400000", r"\.func[^;]*mix", "maxnreg"
# Stands in for the host compiler, which nvcc runs for every compile. With CROWDED, only the first
# compile is slow; its mark must get past the overlay, which would hide it from the next.
HOST_COMPILER = """#!/bin/sh
toil() { i=0; while [ $i -lt 1200000 ]; do i=$((i + 1)); done; }
case "$*" in
  *-D\\ HANG*) sleep 60 ;;
  *-D\\ SLOW*-D\\ QUICK*) ;;
  *__CUDA_ARCH__*\\ -E\\ *-D\\ SLOW*) toil ;;
  *__CUDA_ARCH__*\\ -E\\ *-D\\ CROWDED*) LD_PRELOAD= mkdir ../once 2>/dev/null && toil ;;
esac
exec g++ "$@"
"""


class Size(Tuned):
    def test_both_directions_are_tried_and_the_patch_gives_the_measured_code(self):
        self.write(LARGE)
        self.record("make")
        before = snapshot(self.project)
        options = ("--goal=size", "--patch=../tuned.patch")
        result = self.tune(*options)
        self.assertEqual(snapshot(self.project), before)
        own, builds, winner = result["builds"][0], builds_of(result), winner_of(result)
        self.assertEqual(changes_of(builds["inline:step"]), [("inline", "step", None)])
        self.assertIn(("noinline", "wave", None), changes_of(winner))
        self.assertLess(winner["code_bytes"], own["code_bytes"] / 2)
        self.assertTrue(all(build["build_seconds"] > 0 for build in builds.values()))
        self.assertIn("speed was not checked", result["text"])
        self.assertEqual(list((self.home / "our cache").glob("*inline/*/other*")), [])
        self.assertEqual(self.tune(*options)["compiler_seconds"], 0)
        self.assertIn(winner["name"], self.callcost("report", "../result.json").stdout)
        # g++ reads the header too, and does not know __noinline__.
        self.assert_patch_gives_winner(result, "app", "make")
        self.assertIn(b"\r\n#ifdef __CUDA_ARCH__\r\n", (self.project / "port.h").read_bytes())


class Flags(Tuned):
    def record_with(self, flags):
        source = "#ifdef BROKEN\n#error no\n#endif\n"
        source += "__global__ void k(float* p) { *p = 1 / *p; }\nint main() {}"
        makefile = f"app: a.cu ; nvcc -arch=sm_90 -ccbin ./cc {flags} a.cu -o $@\n"
        self.write({"cc": HOST_COMPILER, "a.cu": source, "Makefile": makefile})
        self.record("make", "-B")

    def test_the_build_goal_takes_flags_that_compile_sooner(self):
        self.record_with("-DSLOW")
        result = self.tune("--goal=build", "--try=quick=-DQUICK", "--try", "idle=-DIDLE -w")
        self.assertEqual(changes_of(winner_of(result)), [("flags", None, "-DQUICK")])
        self.assertEqual(
            winner_of(result)["edits"][0]["lines"], ["export NVCC_APPEND_FLAGS = -DQUICK"]
        )
        self.assertEqual(builds_of(result)["try:idle"]["same_code_as"], "as-built")

    def test_the_advice_has_the_time_of_a_compile_with_no_other_trial_beside_it(self):
        self.record_with("-rdc=true")
        result = self.tune("--goal=size", "--only=try:*", "--try=fast=-DCROWDED -prec-div=false")
        (advised,) = re.findall(r"all device code takes (\S+) s", result["text"])
        self.assertLess(float(advised), winner_of(result)["build_seconds"] - 0.1)

    def test_a_trial_that_fails_or_outlasts_its_limit_is_a_row_with_its_cause(self):
        self.record_with("")
        options = ("--goal=size", "--try=hang=-DHANG", "--try=broken=-DBROKEN")
        # Only the first build may outlast --seconds, and not its repeat as cubins.
        self.assertIn("No trial was finished", self.tune(*options, "--seconds=1")["text"])
        self.assertEqual(list((self.home / "our cache").glob("as-built/*/*.cubin")), [])
        result = self.tune(*options, "--seconds=64", "--patch=../tuned.patch")
        builds = builds_of(result)
        self.assertRegex(builds["try:hang"]["reason"], r"a\.cu was stopped after \d+ s")
        self.assertIn("#error no", builds["try:broken"]["reason"])
        self.assertIn("Nothing is recommended. The search tried 2 other ways", result["text"])
        self.assertIn("holds no patch", (self.home / "tuned.patch").read_text())
        short = self.tune(*options, "--seconds=1")
        self.assertFalse(short["search"]["is_complete"])
        self.assertNotIn("try:hang", builds_of(short))

    def test_bad_options_are_refused_before_anything_is_built(self):
        for options, cause in (
            ([], "needs a command to time"),
            (["--goal=speed"], "Choose time, build or size"),
            (["--goal=size", "--try=-O3"], "is not NAME=FLAGS"),
            (["--goal=size", "--try=a=-arch=sm_80"], "would change what is compiled"),
            (["--goal=size", "--try=a=-w", "--try=a=-g"], "is given twice"),
        ):
            self.assertIn(cause, self.tune(*options, expect=2)["text"])


class Relocatable(Tuned):
    def test_lto_combines_with_a_qualifier_and_with_flags(self):
        kernel = "double x = f(*p);" + "\n  x = wave(x);" * 3 + "\n  *p = sqrtf(f(f(f(f(f(x))))));"
        self.write(
            {
                "f.cu": "__device__ float f(float x) { return x; }\n",
                "main.cu": LARGE["port.h"] + TWO_UNITS["main.cu"].replace("*p = f(*p);", kernel),
                "Makefile": "app: f.cu main.cu ; nvcc -arch=sm_90 -rdc=true $^ -o $@\n",
            }
        )
        self.record("make")
        only = ("--only=lto", "--only=try:*", "--only=noinline:*")
        result = self.tune(
            "--goal=size", *only, "--try=fast=-prec-sqrt=false", "--patch=../tuned.patch"
        )
        winner = winner_of(result)
        self.assertEqual(winner["name"], "lto + noinline:wave + try:fast")
        for edit in winner["edits"]:
            if "toolkit" in edit["instruction"]:
                self.command("sh", "-c", edit["lines"][0])
        self.assert_patch_gives_winner(result, "app", "make")


class Modelled(Tuned):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.with_fake_gpu()
        (cls.project / "shapes.cu").write_text(SHAPES)
        cls.build = ("nvcc", "-arch=sm_90", "shapes.cu", "-o", "app")
        cls.command(cls.program, "record", "--output", "../build.json", "--", *cls.build)
        cls.log = cls.home / "runs"

    def arguments(self, model, *options):
        only = (
            []
            if any("--only" in str(o) for o in options)
            else ["--only=[dn]*", "--only=registers:k=64"]
        )
        return ("--timing=runs", *only, *options, "--", *MODELLED_RUN, json.dumps(model), "./app")

    def search(self, model, *options, noise=0.001, **variables):
        self.log.write_text("")
        variables |= {"RUN_NOISE": str(noise), "RUN_LOG": str(self.log)}
        environment = self.environment | variables
        return self.tune(*self.arguments(model, *options), program=self.program, env=environment)

    def start(self, model, *options):
        words = ("tune", "../build.json", "--build-dir", self.home / "our cache")
        process = subprocess.Popen(
            [self.program, *words, *self.arguments(model, *options)],
            cwd=self.project,
            env=self.environment | {"RUN_LOG": str(self.log)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        return self.enterContext(process)

    def test_winners_combine_and_a_trial_that_faults_is_passed(self):
        model = {DIRECT: 0.5, CAPPED: 0.9, NOINLINE: "faults"}
        page = self.home / "page.html"
        result = self.search(model, "--patch=../tuned.patch", "--html", page)
        winner = winner_of(result)
        expected = [("direct", "Disc::area", "shapes.cu:8"), ("registers", "k", 64)]
        self.assertEqual(changes_of(winner), expected)
        self.assertAlmostEqual(winner["ratio"]["value"], 0.45, delta=0.005)
        faulty = builds_of(result)["noinline:mix"]
        self.assertEqual((faulty["status"], faulty["reason"]), ("wrong", "a kernel faulted"))
        self.assertIn("Speed against size", page.read_text())
        self.addCleanup(self.command, *self.build)
        self.addCleanup((self.project / "shapes.cu").write_text, SHAPES)
        self.assert_patch_gives_winner(result, "app", *self.build)

    def test_a_change_that_no_longer_earns_its_place_is_dropped(self):
        both = rf"(?s)\A(?=.*{DIRECT})(?=.*{CAPPED})(?!.*{NOINLINE})"
        other = rf"(?s)\A(?=.*{NOINLINE})(?=.*{CAPPED})"
        model = {DIRECT: 0.8, NOINLINE: 0.9, CAPPED: 0.9, both: 0.9, other: 1.0}
        result = self.search(model)
        self.assertIn(3, [len(build["changes"]) for build in result["builds"]])
        self.assertEqual([c[0] for c in changes_of(winner_of(result))], ["direct", "registers"])

    def test_dropped_changes_do_not_add_up_to_a_loss(self):
        # Two changes gain 10% alone, and 0.9% beside the direct call.
        beside = {rf"(?s)\A(?=.*{DIRECT})(?=.*{each})": 0.991 / 0.9 for each in (NOINLINE, CAPPED)}
        result = self.search({DIRECT: 0.5, NOINLINE: 0.9, CAPPED: 0.9} | beside, noise=0.0001)
        self.assertEqual(len(winner_of(result)["changes"]), 2)

    def test_a_far_slower_trial_does_not_flatten_the_chart(self):
        page = self.home / "page.html"
        self.search({NOINLINE: 4.0}, "--html", page)
        self.assertIn("It leaves out 1 trial that took over 1.25 times", page.read_text())

    def test_other_results_need_inexact(self):
        model = {DIRECT: 0.5, DIRECT + "()": "differs"}
        strict = self.search(model, "--only=direct:*")
        self.assertIsNone(winner_of(strict))
        self.assertIn("add --inexact", strict["text"])
        self.assertIn(
            "results change",
            self.search(model, "--only=direct:*", "--inexact")["advice"][0]["summary"],
        )

    def test_launch_bounds_allow_the_largest_block_and_say_so(self):
        result = self.search({"minnctapersm": 0.5}, "--only=bounds:k=*,3")
        self.assertEqual(changes_of(winner_of(result)), [("bounds", "k", "256,3")])
        self.assertIn("seen: 2, of at most 256 threads", result["advice"][0]["summary"])

    def test_a_kernel_keeps_the_threads_of_its_own_launch_bounds(self):
        self.addCleanup(self.command, *self.build)
        self.addCleanup(self.write, {"shapes.cu": SHAPES})
        self.write({"shapes.cu": SHAPES.replace("void k", "void __launch_bounds__(4 * 128) k")})
        self.command(*self.build)
        winner = winner_of(self.search({"minnctapersm": 0.5}, "--only=bounds:k=*,2"))
        self.assertEqual(changes_of(winner), [("bounds", "k", "512,2")])
        self.assertIn("__launch_bounds__(4 * 128, 2)", winner["edits"][0]["lines"][0])

    def test_luck_is_not_recommended(self):
        for _ in range(3):
            result = self.search({}, noise=0.03)
            self.assertIsNone(winner_of(result))
            self.assertRegex(
                result["text"], "tried 1 function out of line, 1 direct call and 1 reg"
            )

    def test_a_search_with_no_time_to_settle_a_close_trial_is_not_complete(self):
        result = self.search({DIRECT: 0.95}, "--only=direct:*", "--seconds=70", RUN_SECONDS="1")
        self.assertIsNone(winner_of(result))
        self.assertFalse(result["search"]["is_complete"])
        self.assertIn("Trial 1 did better in its one run", result["text"])
        settled = self.search({DIRECT: 0.95}, "--only=direct:*")
        self.assertAlmostEqual(winner_of(settled)["ratio"]["value"], 0.95, delta=0.005)

    def test_no_run_starts_while_the_gpu_is_taken_and_the_wait_costs_no_trial(self):
        self.search({}, "--only=direct:*")
        self.log.write_text("")
        with self.gpu_lock.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            program = self.start({}, "--only=direct:*", "--seconds=20")
            next(line for line in program.stderr if "waiting for another run" in line)
            time.sleep(20)
            self.assertEqual(self.log.read_text(), "")
        self.assertIn("The search tried 1 direct call", program.communicate()[0])

    def test_smaller_code_may_not_cost_speed(self):
        options = ("--goal=size", "--only=try:*", "--try=fast=--use_fast_math")
        self.assertIsNone(winner_of(self.search({r"\.ftz": 1.02}, *options)))
        self.assertIsNotNone(winner_of(self.search({r"\.ftz": 1.005}, *options)))

    def test_an_interrupt_keeps_the_best_and_the_next_run_goes_on(self):
        model, saved = {DIRECT: 0.4}, self.home / "interrupted.json"
        program = self.start(model, "--json", saved)
        next(line for line in program.stderr if "the best is direct" in line)
        program.send_signal(signal.SIGINT)
        self.assertIn("best so far, and unconfirmed", " ".join(program.communicate()[0].split()))
        first = json.loads(saved.read_text())
        self.assertEqual((program.returncode, first["interrupted"]), (130, True))
        second = self.search(model)
        self.assertEqual(changes_of(winner_of(second))[0][0], "direct")
        trial = "noinline:mix"
        self.assertEqual(
            builds_of(second)[trial]["single_run"], builds_of(first)[trial]["single_run"]
        )
        self.assertNotIn("/noinline/", self.log.read_text())
        self.search(model)  # The search was finished, so this one starts anew.
        self.assertIn("/noinline/", self.log.read_text())


if __name__ == "__main__":
    unittest.main()
