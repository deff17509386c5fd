"""Whole runs with real builds and a scripted harness."""

import json
import os
import signal
import subprocess
import unittest

import support
from experiments import ExperimentTest, FakeGpuTest, by_name
from support import FIXTURES, ROOT


class Supervision(FakeGpuTest):
    def fake_run(self, script, *only, options=(), expect=0):
        patterns = [f"--only={name}" for name in only or ("ecef-f32/rdc", "ecef-f32/forceinline")]
        done = self.callcost(
            *(
                "run",
                "--build-dir",
                self.shared / "build",
                "--json",
                "result.json",
                *patterns,
                *options,
            ),
            env=os.environ | {"FAKE_GPU": json.dumps(script)},
            expect=expect,
        )
        self.text = done.stdout
        self.prose = " ".join(done.stdout.split())
        self.assertLessEqual(max(map(len, done.stdout.splitlines())), 100)
        self.saved = json.loads((self.folder / "result.json").read_text())
        return by_name(self.saved)

    def test_a_run_gives_ratios_verdicts_and_findings_and_report_shows_it_again(self):
        variants = self.fake_run({"rdc": 1.4e6, "forceinline": 1.1e6, "warning": "Throttled."})
        ratio = variants["ecef-f32/rdc"]["ratio"]
        self.assertEqual((ratio["to"], ratio["verdict"]), ("ecef-f32/inline", "slower"))
        self.assertAlmostEqual(ratio["value"], 1.4, places=3)
        self.assertEqual(variants["ecef-f32/forceinline"]["ratio"]["verdict"], "same")
        self.assertEqual(len(variants["ecef-f32/rdc"]["samples_ns"]), 24)
        for words in (
            "Fake GPU (sm_90), driver 1.2",
            "ecef-f32/rdc, which takes 1.40x as long as ecef-f32/inline",
            "before the link",
            "Throttled.",
        ):
            self.assertIn(words, self.prose)
        again = self.callcost("report", "result.json").stdout
        self.assertIn("Recorded on", again)
        self.assertEqual(again.split("\n\n")[1:], self.text.split("\n\n")[1:])

    def test_a_wrong_variant_gets_no_time(self):
        wrong = self.fake_run({"rdc": "wrong"}, expect=1)["ecef-f32/rdc"]
        self.assertEqual(
            (wrong["status"], wrong["time_ns"], wrong["max_error"]), ("wrong", None, 7)
        )

    def test_a_kernel_that_ends_the_harness_costs_one_row(self):
        for does, cause in [
            ("hangs", "hung"),
            ("crashes", "signal 9"),
            ("faults later", "faulted"),
        ]:
            variants = self.fake_run({"forceinline": does}, expect=3)
            self.assertIn(cause, variants.pop("ecef-f32/forceinline")["reason"])
            self.assertEqual([v["status"] for v in variants.values()], ["measured"] * 2)

    def test_without_its_baseline_a_variant_has_a_time_and_no_ratio(self):
        rdc = self.fake_run({"/inline": "wrong"}, expect=1)["ecef-f32/rdc"]
        self.assertEqual((rdc["status"], rdc["ratio"]), ("measured", None))

    def test_an_empty_kernel_is_not_compared_with_a_working_one(self):
        variants = self.fake_run({"rdc": 3.5e5, "inline": 9.8e4}, "ecef-discarded/rdc")
        self.assertTrue(variants["ecef-discarded/inline"]["work_eliminated"])
        self.assertIsNone(variants["ecef-discarded/rdc"]["ratio"])
        self.assertIn("350.0", self.text)
        self.assertNotIn("98.0", self.text)
        self.assertRegex(self.text, r"\nrdc .* not compared\n")
        self.assertIn("removed the work from inline", self.prose)

    def test_ctrl_c_keeps_what_was_measured(self):
        only = ("ecef-discarded/rdc", "ecef-f32/rdc")
        variants = self.fake_run({"ecef-f32/rdc": "interrupts"}, *only, expect=130)
        self.assertTrue(self.saved["interrupted"])
        self.assertEqual([variants[name]["status"] for name in only], ["measured", "static"])

    def test_a_closed_terminal_keeps_what_was_measured(self):
        only = ("--only=ecef-discarded/rdc", "--only=ecef-f32/rdc")
        script = {"ecef-f32/rdc": "interrupts", "signal": signal.SIGHUP}
        ours, terminal = os.openpty()
        os.close(ours)  # Every write to the terminal now fails.
        self.addCleanup(os.close, terminal)
        done = subprocess.run(
            [support.CALLCOST, "run", "--build-dir", self.shared / "build", "--json=r.json", *only],
            cwd=self.folder,
            env=os.environ | {"FAKE_GPU": json.dumps(script)},
            stdout=terminal,
            stderr=terminal,
        )
        saved = json.loads((self.folder / "r.json").read_text())
        self.assertEqual((done.returncode, saved["interrupted"]), (130, True))
        self.assertEqual(by_name(saved)["ecef-discarded/rdc"]["status"], "measured")

    def test_shrunk_sizes_and_the_limit_are_reported(self):
        variants = self.fake_run(
            {"tuned": 1.005e6}, "ecef-tuned-f32/inline", options=["--memory-limit=512"]
        )
        self.assertEqual(variants["ecef-tuned-f32/inline"]["elements"], 1 << 24)
        self.assertIn("SHRUNK from 67,108,864", self.prose)
        self.assertIn("1.005x the time of copy-f32/inline", self.prose)

    def test_a_wrong_limit_is_not_quoted(self):
        variants = self.fake_run({"copy": "wrong"}, "ecef-tuned-f32/inline", expect=1)
        self.assertIsNone(variants["ecef-tuned-f32/inline"]["limit_ratio"])

    def test_explain_splits_the_overhead_and_ranks_the_remedies(self):
        script = {"empty call": 1.36e6, "sealed": 1.34e6, "held": 1.3e6, "register-cap": 1.6e6}
        script |= {"header": 1.05e6, "ecef-f32/rdc": 1.4e6}
        rdc = self.fake_run(script, "ecef-f32/rdc", options=["--explain"])["ecef-f32/rdc"]
        shares = {"occupancy": 0.75, "codegen": 0.1, "call": 0.05, "unexplained": 0.1}
        shares["by_reference"] = 0
        self.assertEqual({key: round(share, 2) for key, share in rdc["cause"].items()}, shares)
        self.assertIn(rdc["remedies"][0]["remedy"], ("lto", "no-rdc"))
        self.assertIn("register-cap 1.14 (worse)", self.prose)
        self.assertIn("Add -dlto", self.prose)
        held = next(control for control in rdc["controls"] if "held" in control["control"])
        # A control that went through local memory would bring a cost of its own.
        inlined = rdc["controls"][1:-1]
        self.assertEqual({control["stack_bytes"] for control in inlined}, {rdc["stack_bytes"]})
        self.assertLess(max(control["instructions"] for control in inlined), rdc["instructions"])
        self.assertEqual(rdc["controls"][-1]["registers"], rdc["registers"])
        inspected = self.result("inspect", held["cubin"])["kernels"][0]
        self.assertEqual(inspected["registers"], held["registers"])
        self.assertIn("unexplained", self.callcost("report", "result.json").stdout)

    def test_calibrate_plants_slowdowns_of_the_intended_size(self):
        environment = os.environ | {"FAKE_GPU": "{}"}
        self.callcost("calibrate", "--trials", "3", "--json", "saved.json", env=environment)
        middle = json.loads((self.folder / "saved.json").read_text())["lengths"][1]
        self.assertEqual((middle["trials"], middle["false_alarms"]), (3, 0))
        self.assertAlmostEqual(middle["time_ns"], 45000, delta=100)
        self.assertAlmostEqual(middle["planted"][1]["measured"], 0.005, delta=0.0003)
        self.assertAlmostEqual(middle["resolution"], 0.003, delta=0.0003)
        self.assertIn("0 of 3", self.callcost("report", "saved.json").stdout)


class SavedResults(ExperimentTest):
    def test_stored_results_and_experiments_of_format_1_open(self):
        stored = FIXTURES / "format-1"
        self.assertIn("unexplained", self.callcost("report", stored / "run.json").stdout)
        self.assertIn("identical code", self.callcost("report", stored / "calibrate.json").stdout)
        self.assertIn("unity", self.callcost("report", stored / "audit.json").stdout)
        self.assertEqual(
            self.result("inspect", stored / "inspect.json")["kernels"][0]["registers"], 46
        )
        listed = self.callcost("run", stored / "experiment", "--no-gpu", "--list").stdout
        self.assertIn("drag/rdc", listed.split())

    def test_the_recorded_result_is_labelled_and_holds_no_absolute_path(self):
        recorded = ROOT / "results" / "geodetic.json"
        self.assertRegex(self.callcost("report", recorded).stdout, r"^Recorded on .* NVIDIA")
        self.assertNotIn('"/', recorded.read_text())

    def test_damaged_results_are_refused(self):
        whole = (FIXTURES / "format-1" / "run.json").read_text()
        for text, word in [
            (whole[:1000], "not whole"),
            (whole.replace('"format": 1', '"format": 2'), "format 2"),
            (whole.replace('"boundary"', '"border"'), "boundary"),
            ("[" * 100000, "nests"),
        ]:
            (self.folder / "bad.json").write_text(text)
            self.assert_refused(["report", "bad.json"], "bad.json", word)


if __name__ == "__main__":
    unittest.main()
