"""What the tests of `callcost phases` share."""

import json
import os

from hosts import RuntimeTest, only

PHASES = ["setup", "copy_in", "kernel", "copy_out", "release"]
WORKLOADS = ["geodetic", "black-scholes"]


class PhasesTest(RuntimeTest):
    PART = "phases"

    def arguments(self, *patterns, runs=1, elements=1000):
        sizes = ["--runs", str(runs), "--elements", str(elements)]
        return [
            "phases",
            "--build-dir",
            self.build.parent,
            "--json",
            "saved.json",
            *sizes,
            *only(*patterns),
        ]

    def saved_rows(self):
        self.saved = json.loads((self.folder / "saved.json").read_text())
        return {f"{row['workload']}/{row['name']}": row for row in self.saved["apis"]}

    def rows(self, arguments, expect=0, **variables):
        self.shown = self.callcost(*arguments, expect=expect, env=os.environ | variables).stdout
        return self.saved_rows()

    def assert_measured(self, row):
        self.assertEqual((row["status"], row["reason"]), ("measured", None))
        self.assertEqual(list(row["phases_ns"]), PHASES)
        self.assertTrue(row["device"])
        self.assertAlmostEqual(sum(row["phases_ns"].values()) / row["wall_ns"], 1, delta=0.05)
        for run in [row["first_run"], *row["runs"]]:
            # Strictly, since the wall time has clock readings of its own around the phases'.
            self.assertLess(sum(run["phases_ns"].values()), run["wall_ns"])
        workload = next(each for each in self.saved["workloads"] if each["name"] == row["workload"])
        self.assertTrue(0 < row["max_error"] <= workload["tolerance"])
        self.assertEqual(row["checked"], min(workload["elements"], 2**20))
        self.assertGreater(row["steady_kernel_ns"], 0)
        self.assertEqual(
            row["payback_runs"] is None, row["steady_kernel_ns"] >= workload["plain_loop_ns"]
        )

    def assert_lost(self, row, status, *words):
        self.assertEqual((row["status"], row["wall_ns"], row["runs"]), (status, None, []))
        self.assertEqual(row["phases_ns"], dict.fromkeys(PHASES))
        for word in words:
            self.assertIn(word, row["reason"])
