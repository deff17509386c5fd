import csv
import io
import json
import unittest

from reports import link_report, report
from support import FIXTURES, CliTest


class DiffTest(CliTest):
    def diff(self, old, new, *rules, expect=0, options=()):
        for name, side in ("old", old), ("new", new):
            text = side if isinstance(side, str) else json.dumps(side)
            (self.folder / name).write_text(text)
        rules = [f"--fail-on={rule}" for rule in rules]
        return self.callcost("diff", "old", "new", *rules, *options, expect=expect)


class Rules(DiffTest):
    def test_each_rule_holds_at_its_bound_and_breaks_past_it(self):
        for figure in "registers", "spills", "stack", "shared":
            old, new = (report("k", **{figure: value}) for value in (40, 44))
            for bound, expect in ("4", 0), ("3", 1), ("10%", 0), ("9.9%", 1):
                self.diff(old, new, f"{figure}>{bound}", expect=expect)
            self.diff(new, old, f"{figure} > 0")
        self.diff(report("k"), report("k", spills=4), "spills>1000%", expect=1)

    def test_bad_rules(self):
        for rule, words in [
            ("registers", "quotation marks"),
            ("regsters>0", "Did you mean registers"),
            ("stack>-1", "largest increase"),
            ("stack>nan", "largest increase"),
            ("stack>4ms", "largest increase"),
            ("time>5", "percent, ns, us"),
        ]:
            self.assertIn(words, self.diff(report("k"), report("k"), rule, expect=2).stderr)

    def test_nothing_passes_for_being_unknown(self):
        clean = report("k")
        tangled = (FIXTURES / "reports/23_make_j_ambiguous.log").read_text()
        for old, new, rule, words in [
            (clean, link_report("k"), "spills>0", "new spill store bytes unknown"),
            (link_report("k"), clean, "spills>0", "old spill store bytes unknown"),
            (clean, clean, "calls>0", "give the binary"),
            (clean, clean, "time>0", "no old time"),
            (tangled, tangled, "registers>0", "interleaved"),
            (clean, "nvcc -rdc=true -c k.cu\n" + clean, "registers>0", "not final"),
            (clean, report("renamed"), "registers>0", "no kernel matched"),
            (clean, report("k", arch="sm_90"), "registers>0", "no kernel matched"),
            (clean, "make: Nothing to be done for 'all'.", "registers>0", "-Xptxas=-v"),
        ]:
            self.assertIn(words, self.diff(old, new, rule, expect=2).stderr)

    def test_a_callee_that_starts_to_spill_does_not_pass(self):
        callee = "ptxas info : Function properties for f\n"
        callee += "0 bytes stack frame, {0} bytes spill stores, {0} bytes spill loads\n"
        old, new = (report("k") + callee.format(size) for size in (0, 8))
        self.assertIn("from 0 to 8", self.diff(old, new, "spills>0", expect=2).stderr)
        self.diff(old, new, "spills>8")

    def test_a_side_that_states_no_architecture_matches_the_only_one(self):
        done = self.diff(report("k", 32), link_report("k", 40), "registers>0", expect=1)
        self.assertIn("does not state its architecture", done.stderr)
        self.diff(
            report("k") + report("k", arch="sm_90"), link_report("k"), "registers>0", expect=2
        )

    def test_namesakes_are_paired_whatever_their_order(self):
        small, large = report("k", 32), report("k", 64)
        self.diff(small + large, large + small, "registers>0")
        self.diff(small + large, large + report("k", 40), "registers>0", expect=1)
        self.diff(small, small + large, "registers>0", expect=1)

    def test_the_systems_shared_memory_is_no_increase(self):
        old = report("k", arch="sm_90", shared=256)
        self.diff(old, old + link_report("k", shared=1280), "shared>0")
        self.diff(old, old + link_report("k", shared=1284), "shared>0", expect=1)

    def test_every_format_shows_what_changed_appeared_and_disappeared(self):
        old = report("same") + report("gone") + report("a[0](x)", 32)
        new = report("same") + report("fresh") + report("a[0](x)", 64)

        def shown(*options):
            return self.diff(old, new, "registers>0", expect=1, options=options).stdout

        self.assertRegex(shown(), r"(?s)32 → 64.*100% → 50%.*Appeared.*fresh.*Disappeared.*gone")
        self.assertIn(r"| a\[0\](x) | sm\_80 | 32 → 64 |", shown("--format", "markdown"))
        statuses = [
            ("a[0](x)", "changed"),
            ("fresh", "appeared"),
            ("gone", "disappeared"),
            ("same", "unchanged"),
        ]
        rows = list(csv.DictReader(io.StringIO(shown("--format", "csv"))))
        self.assertEqual([(row["name"], row["status"]) for row in rows], statuses)
        self.assertEqual((rows[0]["new_registers"], rows[0]["gate"]), ("64", "broken: registers>0"))
        changes = json.loads(shown("--json", "-"))["changes"]
        self.assertEqual([(change["name"], change["status"]) for change in changes], statuses)
        results = json.loads(shown("--format", "sarif"))["runs"][0]["results"]
        self.assertEqual([result["level"] for result in results], ["error", "note", "note", "note"])
        self.assertIn(r"a\[0\](x) on sm_80: registers rose", results[0]["message"]["text"])


class Times(DiffTest):
    def run_result(self, factor=1.0, top=None, **changes):
        result = json.loads((FIXTURES / "run_result.json").read_text())
        row = result["variants"][1]
        for key in "time_ns", "time_low_ns", "time_high_ns":
            row[key] *= factor
        row.update(changes)
        return result | (top or {})

    def test_a_slowdown_breaks_the_rule(self):
        old, slow = self.run_result(), self.run_result(1.05)
        self.assertRegex(self.diff(old, slow, "time>2%", expect=1).stdout, r"chain/rdc .* \+5\.0%")
        self.diff(old, slow, "time>5us", expect=1)
        self.diff(old, slow, "time>8us", "time>6%", "registers>0")
        self.diff(slow, old, "time>0")

    def test_the_noise_of_either_side_is_respected(self):
        for old, new in [
            (self.run_result(noise_floor=0.04), self.run_result(1.05)),
            (self.run_result(), self.run_result(1.05, noise_floor=0.04)),
            (self.run_result(), self.run_result(1.05, time_low_ns=140000)),
        ]:
            self.assertIn("noise", self.diff(old, new, "time>2%").stderr)

    def test_times_that_say_nothing_of_each_other_are_refused(self):
        for new, words in [
            (self.run_result(top={"device": {"name": "Other", "uuid": "GPU-1"}}), "different GPUs"),
            (
                self.run_result(top={"device": {"name": "Test GPU", "uuid": "GPU-2"}}),
                "different GPUs",
            ),
            (self.run_result(top={"cold_l2": True}), "cold L2"),
            (self.run_result(elements=1024), "numbers of elements"),
            (self.run_result(work_eliminated=True), "eliminated"),
            (self.run_result(time_ns=None, status="wrong"), "no new time"),
        ]:
            self.assertIn(words, self.diff(self.run_result(), new, "time>2%", expect=2).stderr)
            self.diff(self.run_result(), new, "registers>0")


if __name__ == "__main__":
    unittest.main()
