"""Job arrays on a real Slurm, with a scripted GPU for each task."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import unittest

import slurm_cluster
import support
from experiments import FakeGpuTest, by_name
from slurm_cluster import output_of

# Slurm would expand the first, and a shell the rest.
BUILD = "100%a $HOME; it's"


def gpu(script=None):
    return os.environ | {"FAKE_GPU": json.dumps((script or {}) | {"noinline": 2e6})}


def submitted(errors):
    return re.findall(r"submitted (.*) as job", errors)


class Slurm(FakeGpuTest):
    RUN = ("run", "my experiment", "--build-dir", BUILD)

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.daemons = cls.enterClassContext(slurm_cluster.running_slurm())

    def setUp(self):
        super().setUp()
        self.start_from("sweep")
        self.addCleanup(slurm_cluster.empty_the_queue)

    def start_waiting(self, *arguments):
        """Gives the process and its job, once it waits for that."""
        command = [support.CALLCOST, *self.RUN, *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = self.enterContext(subprocess.Popen(command, cwd=self.folder, **pipes))
        self.addCleanup(process.kill)
        self.said = ""
        for line in process.stderr:
            self.said += line
            if waiting := re.search(r"job (\d+): 1 PENDING", line):
                return process, waiting[1]
        self.fail(self.said)

    def test_it_listens_on_loopback_only(self):
        addresses = slurm_cluster.listening_addresses(self.daemons)
        self.assertEqual([address[:4] for address in addresses], ["127."] * 2)

    def test_a_failed_shard_is_redone_alone_and_the_merge_equals_an_unsharded_run(self):
        array = (*self.RUN, "--slurm", "3", "--json", "merged.json")
        wrong = {"sweep/noinline/block=128": "wrong"}
        env = gpu(wrong | {"tasks with no GPU": ["2"]})
        first = self.callcost(*array, "--sbatch=--partition=other", env=env, expect=3)
        self.assertEqual(submitted(first.stderr), ["shards 1-3 of 3"])
        for words in ("shard 2 of 3 failed", "shard 2, FAILED", "needs a GPU", "--gres=gpu:1"):
            self.assertIn(words, first.stderr)
        self.assertIn("INCOMPLETE: merged without shard 2 of 3", first.stdout)
        partitions = output_of("squeue", "--noheader", "--states=all", "--format=%P").split()
        self.assertEqual(partitions.count("other"), 3)

        # The wrong answer of shard 3 is a finding, and stays.
        second = self.callcost(*array, "--sbatch=--array=%1", env=gpu(), expect=1)
        self.assertEqual(submitted(second.stderr), ["shard 2 of 3"])
        merged = json.loads((self.folder / "merged.json").read_text())
        whole = self.variants(env=gpu(wrong), expect=1)
        self.assertEqual(list(by_name(merged)), list(whole))
        for name, row in by_name(merged).items():
            for field in ("status", "code_hash", "registers", "baseline"):
                self.assertEqual(row[field], whole[name][field], (name, field))
            self.assertEqual(row["device"]["uuid"], f"fake{row['shard']}")
        self.assertAlmostEqual(by_name(merged)["sweep/noinline/block=64"]["ratio"]["value"], 2, 3)

        third = self.callcost(*array, env=gpu(), expect=1)
        self.assertEqual(submitted(third.stderr), [])
        self.assertIn("not measured now", third.stdout)
        self.assertTrue((self.folder / BUILD / "slurm" / "shard-2-of-3.log").exists())

    def test_a_job_outlives_ctrl_c_is_found_again_and_may_be_cancelled(self):
        array = ("--slurm", "5", "--no-gpu", "--only", "floor")
        process, job = self.start_waiting(*array, "--sbatch=--hold")
        self.assertIn("PENDING for JobHeldUser", self.said)
        self.assertIn("work for only 1 of the 5 shards", self.said)
        process.send_signal(signal.SIGINT)
        self.assertIn(f"scancel {job}", process.stderr.read())
        self.assertEqual(process.wait(), 130)
        self.assert_refused([*self.RUN, *array], f"job {job}, with other sources or options")

        process, found = self.start_waiting(*array, "--sbatch=--hold")
        self.assertEqual((found, submitted(self.said)), (job, []))
        output_of("scancel", job)
        self.assertRegex(process.stderr.read(), "shard 1, CANCELLED: .* it never started")
        self.assertEqual(process.wait(), 3)

        before = self.variants(*array)["floor/inline"]
        self.edit("factor.cuh", "3", "5")
        again = self.callcost(*self.RUN, *array, "--json", "-")
        self.assertRegex(again.stderr, "redoing shard 1: .* the file factor.cuh")
        after = by_name(json.loads(again.stdout))["floor/inline"]
        self.assertNotEqual(before["code_hash"], after["code_hash"])

    def test_what_sbatch_refuses_is_quoted(self):
        done = self.callcost(*self.RUN, "--slurm=2", "--sbatch=--partition=absent", expect=3)
        self.assertIn("invalid partition specified: absent", done.stderr)


if __name__ == "__main__":
    if not all(shutil.which(p, path=slurm_cluster.SEARCH_PATH) for p in slurm_cluster.PROGRAMS):
        sys.exit("Slurm is not installed" if os.environ.get("CI") else 77)
    if not slurm_cluster.can_stay_on_loopback():
        print("This machine's name is no loopback address, so Slurm would listen on the network.")
        sys.exit(77)
    unittest.main()
