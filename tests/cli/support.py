"""What the command-line tests share. Meson names the programs in the environment."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests" / "fixtures"
CALLCOST = os.environ["CALLCOST"]
NVCC = os.environ["NVCC"]


@cache
def toolkit_folder():
    """The folder of NVCC's toolkit. NVCC itself may be a link or a wrapper."""
    dry_run = [NVCC, "--dryrun", "-E", "-x", "cu", os.devnull]
    plan = subprocess.check_output(dry_run, stderr=subprocess.STDOUT, text=True)
    return Path(re.search(r"_HERE_=(.*)", plan)[1]).resolve().parent


def toolkit(version):
    """The nvcc of an older toolkit, such as "12.1". Skips the test if it is not installed."""
    nvcc = ROOT / ".tools" / f"cuda-{version}" / "bin" / "nvcc"
    if not nvcc.exists():
        raise unittest.SkipTest(f"CUDA {version} is not in .tools/; .ci/toolkits installs it")
    return nvcc


class CliTest(unittest.TestCase):
    """Each test stands in an empty folder whose name has a space."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="callcost test ")))

    def callcost(self, *arguments, expect=0, **options):
        done = subprocess.run(
            [CALLCOST, *map(str, arguments)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            **options,
        )
        self.assertEqual(done.returncode, expect, done.stdout[-3000:] + done.stderr)
        return done

    def result(self, *arguments, **options):
        return json.loads(self.callcost(*arguments, "--json", "-", **options).stdout)

    def assert_refused(self, arguments, *words, **options):
        done = self.callcost(*arguments, expect=2, **options)
        for word in words:
            self.assertIn(word, done.stderr)
