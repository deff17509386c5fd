"""`run --shard` and `merge`, with real builds and a scripted GPU for each shard."""

import fcntl
import json
import os
import shutil
import unittest

from experiments import FakeGpuTest, by_name, write_npy
from support import CALLCOST, FIXTURES

SWEEP = FIXTURES / "experiments" / "sweep"
# The second GPU is three times as slow, so a ratio across the two would show.
GPUS = {
    1: {"uuid": "quick", "noinline": 2e6, "floor": 0.5e6},
    2: {"uuid": "slow", "noinline": 6e6, "floor": 1.5e6, "sweep": 3e6, "warning": "Throttled."},
}


class Shards(FakeGpuTest):
    def shard(self, index, *options, script=None, name=None, expect=0):
        """Gives the name of its result. Those of plain runs serve every test."""
        is_plain = not (options or script)
        path = self.shared / f"{index}.json" if is_plain else self.folder / name
        if not path.exists():
            self.callcost(
                *("run", SWEEP, f"--shard={index}/2", "--json", path, *options),
                *("--build-dir", self.shared / "build"),
                env=os.environ | {"FAKE_GPU": json.dumps((script or {}) | GPUS[index])},
                expect=expect,
            )
        return path

    def merged(self, *files, name="merged.json", expect=0):
        self.text = self.callcost("merge", *files, "--json", name, expect=expect).stdout
        return json.loads((self.folder / name).read_text())

    def test_a_split_workload_keeps_each_ratio_on_one_device(self):
        result = self.merged(self.shard(2), self.shard(1))
        rows = by_name(result)
        names = self.callcost("run", SWEEP, "--list", "--no-gpu").stdout.split()
        self.assertEqual([row["variant"] for row in result["variants"]], names)
        self.assertIsNone(result["device"])
        self.assertEqual(result["warnings"], ["Shard 2: Throttled."])
        swept = [row for row in rows.values() if row["workload"] == "sweep"]
        self.assertEqual({row["device"]["uuid"] for row in swept}, {"quick", "slow"})
        for row in swept:
            slowdown = 2 if row["boundary"] == "noinline" else 1
            self.assertAlmostEqual(row["ratio"]["value"], slowdown, places=3)
            self.assertAlmostEqual(row["limit_ratio"]["value"], 2 * slowdown, places=3)

        shown = self.callcost("report", "merged.json").stdout
        self.assertEqual(shown, self.text)
        quick, slow = shown.split("Shard 2 of 2, on slow")
        self.assertRegex(quick, r"\n *inline .* 1000\.0 +1\.000 +baseline")
        self.assertRegex(slow, r"\n *inline .* 3\.000 +1\.000 +baseline")

    def test_time_rules_compare_each_row_only_on_its_own_device(self):
        self.merged(self.shard(1), self.shard(2), name="old.json")
        rule = ("--fail-on", "time>2%")
        self.callcost("diff", "old.json", "old.json", *rule)
        self.merged(self.shard(1), self.shard(2, script={"noinline/": 9e6}, name="slower.json"))
        broken = self.callcost("diff", "old.json", "merged.json", *rule, expect=1)
        self.assertIn("time rose by 50.0%", broken.stdout)
        moved = (self.folder / "merged.json").read_text().replace('"slow"', '"another"')
        (self.folder / "moved.json").write_text(moved)
        unknown = self.callcost("diff", "old.json", "moved.json", *rule, expect=2)
        self.assertIn("different GPUs", " ".join(unknown.stdout.split()))
        self.assertNotIn("rose", unknown.stdout)

    def test_missing_interrupted_duplicate_and_merged_shards(self):
        one, two = self.shard(1), self.shard(2)
        whole = self.merged(one, two)
        self.assert_refused(["merge", one], "shard 2 of 2 is missing", "--partial")
        self.merged(two, "--partial", name="partial.json")
        self.assertIn("INCOMPLETE: merged without shard 1 of 2", self.text)
        cut = self.shard(2, script={"noinline/": "interrupts"}, name="cut.json", expect=130)
        self.assert_refused(["merge", one, cut], "shard 2 of 2 is interrupted")
        again = self.merged(cut, "partial.json", one, two, "merged.json", name="again.json")
        self.assertEqual((again["variants"], again["shards"]), (whole["variants"], whole["shards"]))

        # Shard 2 only repeats this row, and its failure there must not be lost.
        wrong = self.shard(2, script={"sweep/inline ": "wrong"}, name="wrong.json", expect=1)
        self.assert_refused(["merge", one, two, wrong], "different runs of shard 2")
        self.merged(one, wrong, expect=1)
        self.assertIn("WRONG", self.text)

    def test_other_options_or_no_shard_at_all_are_refused(self):
        cold = self.shard(2, "--cold-l2", name="cold.json")
        self.assert_refused(["merge", self.shard(1), cold], "cold.json", "differ in --cold-l2")
        stored = FIXTURES / "format-1"
        self.assert_refused(["merge", stored / "run.json"], "is a whole run")
        self.assert_refused(["merge", stored / "audit.json"], "`callcost audit`")
        edited = self.shard(1).read_text().replace('"index": 1', '"index": 3')
        (self.folder / "edited.json").write_text(edited)
        self.assert_refused(["merge", "edited.json"], "out of range")

    def test_an_experiment_is_known_by_its_content_and_a_shard_may_be_empty(self):
        def empty_shard(folder, index):
            options = ("--no-gpu", f"--shard={index}/9", f"--json={index}.json")
            done = self.callcost("run", folder, "--build-dir", "my build", *options)
            self.assertIn("more shards than work", done.stdout)

        self.start_from("sweep")
        self.edit("experiment.toml", "uniform = [1, 2]", 'from = "values.npy"')
        self.edit("experiment.toml", "1_000_000", "2")
        write_npy(self.experiment / "values.npy", "<f4", (2,), "f", [1, 2])
        empty_shard("my experiment", 8)
        self.experiment = shutil.copytree(self.experiment, self.folder / "copy")
        self.append("# A remark.")
        header = self.experiment / "factor.cuh"
        header.write_bytes(header.read_bytes().replace(b"\n", b"\r\n"))
        # Nor does a shard wait for a run that holds the folder above its own.
        with (self.folder / "my build" / "callcost.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            empty_shard("copy", 9)
        self.assert_refused(["merge", "8.json", "9.json"], "shards 1-7 of 9 are missing")

        self.edit("factor.cuh", "3", "4")
        write_npy(self.experiment / "values.npy", "<f4", (2,), "f", [1, 3])
        empty_shard("copy", 9)
        self.assert_refused(["merge", "8.json", "9.json"], "file factor.cuh", "file values.npy")

    def test_with_no_gpu_each_shard_times_its_own_rows_on_the_cpu(self):
        really = {"executable": CALLCOST, "env": os.environ | {"CUDA_VISIBLE_DEVICES": ""}}
        run = ("run", SWEEP, "--build-dir", self.shared / "build", "--only=sweep/noinline")
        for index in (1, 2):
            shard = (f"--shard={index}/2", f"--json={index}.json", "--seconds=0.01")
            self.callcost(*run, *shard, **really)
        rows = self.merged("2.json", "1.json")["variants"]
        names = ("sweep/inline", "sweep/noinline", "floor/inline")
        kinds = (("cuda", "static"), ("cpu", "measured"))
        self.assertEqual(
            [(row["target"], row["status"], row["variant"]) for row in rows],
            [(*kind, name) for kind in kinds for name in names],
        )
        self.assertEqual([row["shard"] for row in rows], [1, 1, 2] * 2)
        self.assertEqual(rows[4]["limit_ratio"]["to"], "floor/inline")
        self.assertEqual(self.text.count("floor on the CPU"), 2)
        self.assert_refused(["merge", self.shard(1), "2.json"], "having a GPU")

    def test_no_gate_passes_on_half_a_run(self):
        self.merged(self.shard(1), self.shard(2), name="whole.json")
        self.merged(self.shard(1), "--partial", name="half.json")
        for half in ("half.json", self.shard(1)):
            gate = ["diff", "whole.json", half, "--fail-on", "registers>0"]
            self.assertIn("only 1 of its run's 2 shards", self.callcost(*gate, expect=2).stderr)
        self.callcost("diff", self.shard(1), self.shard(1), "--fail-on", "registers>0")

    def test_a_merge_keeps_its_shards_commands_and_replaces_no_shard(self):
        page = self.callcost("merge", self.shard(1), self.shard(2), "--html=-").stdout
        self.assertRegex(
            page, r"callcost run .* --shard=2/2 .* --json shard-2.json\ncallcost merge"
        )
        self.assert_refused(
            ["merge", "--partial", "--json", self.shard(1), self.shard(2)], "is a shard"
        )

    def test_bad_usage_is_refused(self):
        for text in ("0/2", "3/2", "2", "1/0", "-1/2", "1/2/3", "a/b", "1/99999999999", "1/1001"):
            self.assert_refused(["run", f"--shard={text}"], text, "counts from 1")
        self.assert_refused(["run", "--shard=1/2", "--slurm=2"], "cannot go with")
        self.assert_refused(["run", "--slurm=0"], "--slurm")
        self.assert_refused(["run", "--no-gpu", "--build-dir=$(true)"], "to a shell")
        self.assert_refused(["run", "--sbatch=--time=5"], "needs --slurm")
        self.assert_refused(["run", "--slurm=2", "--sbatch=job.sh"], "job.sh is not an option")
        self.assert_refused(["run", "--slurm=2", "--sbatch=--array=1-9"], "--array=%4")

    def test_stored_shards_and_merges_keep_opening(self):
        stored = [FIXTURES / "format-1" / name for name in ("shard.json", "merged.json")]
        self.assertIn("Shard 2 of 2", self.callcost("report", stored[1]).stdout)
        rows = json.loads(stored[1].read_text())["variants"]
        for before, after in zip(rows, self.merged(*stored)["variants"], strict=True):
            for call in after["calls"] or []:
                self.assertEqual(call.pop("targets"), [])  # a later field
            self.assertEqual(before, {field: after[field] for field in before})


if __name__ == "__main__":
    unittest.main()
