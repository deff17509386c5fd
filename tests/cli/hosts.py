"""What the tests of `callcost host` share, and those of `phases` need too."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from support import CALLCOST, CliTest

QUICK = ["--processes", "7", "--seconds", "0.005"]
CUDA_ROWS = ["cuda-launch", "cuda-queued", "cuda-graph"]


def runtime_homes(**options):
    """Where `callcost runtimes` finds each, by name."""
    listing = subprocess.check_output([CALLCOST, "runtimes"], text=True, **options)
    rows = [re.split(r"\s{2,}", line.strip()) for line in listing.splitlines()]
    return {row[0]: None if row[2] == "missing" else row[2] for row in rows if len(row) == 3}


def only(*names):
    return [word for name in names for word in ("--only", name)]


class RuntimeTest(CliTest):
    """The tests of one class share a build folder, of which the command uses PART."""

    @classmethod
    def setUpClass(cls):
        shared = cls.enterClassContext(tempfile.TemporaryDirectory(prefix="shared build "))
        cls.build = Path(shared, cls.PART)
        cls.homes = runtime_homes()

    def require(self, *runtimes):
        if missing := [name for name in runtimes if not self.homes[name]]:
            message = f"install them with: callcost runtimes --install {' '.join(missing)}"
            (self.fail if os.environ.get("CI") == "true" else self.skipTest)(message)


class HostTest(RuntimeTest):
    PART = "hosts"

    def rows(self, *arguments, **options):
        self.saved = self.result(
            "host", "--build-dir", self.build.parent, *QUICK, *arguments, **options
        )
        return {row["name"]: row for row in self.saved["boundaries"]}

    def assert_measured(self, row, sizes):
        self.assertEqual((row["status"], row["reason"]), ("measured", None))
        self.assertEqual([point["size"] for point in row["sweep"]], sizes)
        self.assertEqual(row["ns_per_call"], row["time_ns"])
        self.assertEqual(row["fixed_ns"], row["sweep"][0]["time_ns"])
        self.assertGreater(row["first_call_ns"], row["ns_per_call"])
        for point in [row, *row["sweep"]]:
            ratio = point["ratio"]
            self.assertTrue(0 < point["time_low_ns"] <= point["time_ns"] <= point["time_high_ns"])
            self.assertTrue(0 < ratio["low"] <= ratio["value"] <= ratio["high"])
            self.assertEqual(ratio["to"], "plain call")
            self.assertEqual(len(point["samples_ns"]), 7)
            self.assertEqual(len(point["plain"]["samples_ns"]), 7)
