"""The table of ratios, workloads by boundaries, with which a run of several workloads ends."""

import copy
import json
import re
import tomllib
import unittest

from support import FIXTURES, ROOT, CliTest

RUN = json.loads((FIXTURES / "format-1/run.json").read_text())
UNTIMED = {"ratio": None, "time_ns": None, "status": "static"}


def variant(name, ratio=1.0, verdict="same", baseline=None, **fields):
    """Compared with the inline variant of its own row, unless `baseline` names another."""
    workload, boundary, *axes = name.split("/")
    baseline = baseline or "/".join([workload, "inline", *axes])
    place = {"variant": name, "workload": workload, "group": workload, "boundary": boundary}
    measured = {"to": baseline, "value": ratio, "low": ratio, "high": ratio, "verdict": verdict}
    return RUN["variants"][0] | place | {"baseline": baseline, "ratio": measured} | fields


class Summary(CliTest):
    def report(self, *variants):
        result = copy.deepcopy(RUN) | {"variants": variants}
        groups = dict.fromkeys((each["group"], each["target"]) for each in variants)
        result["groups"] = [RUN["groups"][0] | {"name": n, "target": t} for n, t in groups]
        (self.folder / "a.json").write_text(json.dumps(result))
        return self.summary_of("a.json")

    def summary_of(self, file):
        """The table's lines, with one space between cells. Only a key and findings may follow."""
        self.text = self.callcost("report", file).stdout
        self.assertLessEqual(self.text.count("\nSummary: "), 1)
        found = re.search(r"\n(Summary: .*)\n-+\n((?:.+\n)+)\n((?:.+\n)+)\nFindings\n", self.text)
        if not found:
            self.assertNotIn("Summary", self.text)
            return None
        self.heading, self.key = found[1], " ".join(found[3].split())
        self.findings = " ".join(self.text[found.end() :].split())
        self.assertLessEqual(max(map(len, found[2].splitlines())), 100)
        return [" ".join(line.split()) for line in found[2].splitlines()]

    def test_the_recorded_run_ends_with_its_ratios_on_one_screen(self):
        lines = self.summary_of(ROOT / "results/geodetic.json")
        self.assertEqual(self.heading, "Summary: time against inline")
        self.assertEqual(
            lines[0], "workload pasted forceinline noinline rdc-same-unit rdc lto pointer virtual"
        )
        self.assertIn("ecef-f32 same same 1.013x 1.036x 1.45x same 2.23x 2.24x", lines)
        self.assertIn("ecef-discarded EMPTY EMPTY EMPTY EMPTY - EMPTY - -", lines)
        self.assertLess(self.text[self.text.index("Summary") :].count("\n"), 38)

    def test_one_workload_and_an_untimed_run_have_no_summary(self):
        self.assertIsNone(self.report(variant("a/inline"), variant("a/rdc", 2, "slower")))
        names = ["a/inline", "a/rdc", "b/inline", "b/rdc"]
        self.assertIsNone(self.report(*(variant(name) | UNTIMED for name in names)))

    def test_an_undecided_ratio_is_not_given_as_a_fact(self):
        lines = self.report(
            *(variant("a/inline"), variant("a/rdc", 1.5, "undecided")),
            *(variant("b/inline"), variant("b/rdc", 0.7, "faster")),
        )
        self.assertEqual(lines, ["workload rdc", "a ?", "b 0.70x"])
        self.assertIn("too noisy", self.key)
        self.assertIn("1.10x as long with -rdc across files (partly undecided)", self.findings)
        self.assertNotIn("worst case", self.findings)

    def test_a_sweep_of_call_sites_says_from_how_many_a_call_wins(self):
        def sweep(*verdicts):
            for sites, verdict in zip((1, 4, 16, 64), verdicts, strict=True):
                axis = f"/SITES={sites}"
                call = [RUN["variants"][1]["calls"][0] | {"sites": sites}]
                shared = {"group": "a" + axis}
                yield variant("a/inline" + axis, instructions=100 * sites, **shared)
                yield variant(
                    "a/noinline" + axis, 0.9, verdict, instructions=128, calls=call, **shared
                )

        self.report(*sweep("slower", "faster", "same", "faster"))
        self.assertIn("With 64 call sites in a, inlining gives 50x the code", self.findings)
        self.assertIn("less code from 4 sites on, and is faster from 64 sites on.", self.findings)
        self.report(*sweep("faster", "faster", "faster", "undecided"))
        self.assertIn("is faster at none of these counts.", self.findings)

    def test_rows_with_no_ratio_say_why(self):
        lines = self.report(
            variant("a/inline"),
            variant("a/rdc") | UNTIMED | {"status": "failed", "reason": "it hung"},
            variant("b/inline") | UNTIMED | {"status": "wrong", "reason": "it is off"},
            variant("b/rdc") | {"ratio": None},
            *(variant("c/inline") | UNTIMED, variant("c/rdc") | UNTIMED),
        )
        self.assertEqual(lines, ["workload inline rdc", "a base FAILED", "b WRONG -", "c base -"])
        self.assertIn("2 of 6 variants are wrong or failed", self.findings)

    def test_each_axis_value_has_a_row_with_its_own_baseline(self):
        lines = self.report(
            *(variant("a/inline"), variant("a/rdc", 2, "slower")),
            variant("a/inline/block=64", 5, "slower", "a/inline"),
            variant("a/rdc/block=64", 3, "slower"),
            variant("a/inline/block=32", 7, "slower", "a/inline"),
        )
        self.assertEqual(lines, ["workload rdc", "a 2.00x", "a block=64 3.00x"])

    def test_cpu_times_are_labelled_and_static_gpu_rows_left_out(self):
        names = ["a/inline", "a/rdc", "b/inline", "b/rdc"]
        on_cpu = [variant(name, 2, "slower", target="cpu") for name in names]
        lines = self.report(*(variant(name) | UNTIMED for name in names), *on_cpu)
        self.assertEqual(self.heading, "Summary: CPU time against inline")
        self.assertEqual(lines, ["workload rdc", "a 2.00x", "b 2.00x"])

    def test_a_merge_has_one_table_for_all_its_shards(self):
        lines = self.summary_of(FIXTURES / "format-1/merged.json")
        self.assertEqual(
            lines, ["workload noinline", "sweep block=64 2.00x", "sweep block=128 2.00x"]
        )

    def test_every_boundary_fits_beside_a_long_name_and_two_baselines(self):
        boundaries = tomllib.loads((ROOT / "variants/boundaries.toml").read_text())
        lines = self.report(
            *(variant(f"{'long' * 9}/{name}", 1.002, "slower") for name in boundaries),
            *(variant(f"b/{name}", 1.002, "slower", "b/rdc") for name in boundaries),
        )
        self.assertEqual(self.heading, "Summary: time against the baseline")
        self.assertEqual(lines[-1].split().count("1.002x"), len(boundaries) - 1)
        self.assertEqual(lines[-1].split().index("base"), lines[0].split().index("rdc"))


if __name__ == "__main__":
    unittest.main()
