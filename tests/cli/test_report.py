"""`callcost report`, and --html on the commands that yield results. test_page.py has a browser."""

import html
import json
import os
import re
import shutil
import unittest
from xml.etree import ElementTree

from reports import link_report, report
from support import FIXTURES, ROOT, CliTest

STORED = FIXTURES / "format-1"


class Report(CliTest):
    def setUp(self):
        super().setUp()
        (self.folder / "old.log").write_text(report("a", 24) + report("b", 40) + report("gone"))
        new = report("a", 24, spills=8) + report("b", 40) + link_report("a", 96) + report("new")
        (self.folder / "new.log").write_text(new)

    def read(self, name):
        return (self.folder / name).read_text()

    def python_that(self, script):
        python = self.folder / "python"
        python.write_text(f"#!/bin/sh\n{script}\n")
        python.chmod(0o755)
        return os.environ | {"CALLCOST_DRAWING_PYTHON": str(python)}

    def test_saved_inspections_and_diffs_read_as_they_first_did(self):
        (self.folder / "budget.toml").write_text('[[kernel]]\nname = "*"\nmax_registers = 64\n')
        for command in (
            [
                "inspect",
                "new.log",
                "--block-size=96",
                "--dynamic-shared=512",
                "--budget=budget.toml",
            ],
            ["diff", "old.log", "new.log", "--fail-on", "registers>0"],
        ):
            first = self.callcost(*command, "--json", "saved.json", expect=1).stdout
            self.assertIn("broken", first)
            self.assertEqual(self.callcost("report", "saved.json").stdout, first)
        self.assertIn("acceleration", self.callcost("report", STORED / "inspect.json").stdout)
        self.assertIn("24 → 96", self.callcost("report", STORED / "diff.json").stdout)

    def test_a_saved_diff_compares_only_the_times_that_the_diff_did(self):
        slower = json.loads((STORED / "run.json").read_text())
        for key in ("time_ns", "time_low_ns", "time_high_ns"):
            slower["variants"][0][key] *= 2
        slower["variants"][0]["registers"] += 1
        for uuid, is_compared in ((slower["device"]["uuid"], True), ("another", False)):
            slower["device"]["uuid"] = uuid
            (self.folder / "slower.json").write_text(json.dumps(slower))
            self.callcost("diff", STORED / "run.json", "slower.json", "--json", "diff.json")
            self.assertEqual("+100.0%" in self.callcost("report", "diff.json").stdout, is_compared)

    def test_a_command_draws_the_page_that_report_draws_of_its_result(self):
        (self.folder / "matplotlibrc").write_text("not a setting\n")
        gate = ["diff", "old.log", "new.log", "--fail-on", "registers>0"]
        done = self.callcost(*gate, "--json=-", "--html", "page.html", expect=1)
        (self.folder / "saved.json").write_text("\ufeff" + done.stdout)
        again = self.callcost("report", "saved.json", "--html", "-").stdout
        self.assertEqual(again, self.read("page.html"))
        self.assertIn(
            ">callcost diff old.log new.log --fail-on 'registers>0'<", html.unescape(again)
        )

    def test_the_answer_and_a_chart_have_the_figures_of_the_result(self):
        variants = json.loads((STORED / "run.json").read_text())["variants"]
        slowest = max(variants, key=lambda variant: variant["ratio"]["value"])
        chart = f"ratios/{slowest['group']}"
        self.callcost(
            "report", STORED / "run.json", "--html=a.html", "--svg=a.svg", "--chart", chart
        )
        answer = html.unescape(
            re.search('class="answer".*?</section>', self.read("a.html"), re.S)[0]
        )
        self.assertIn(f"{slowest['variant']}, which takes {slowest['ratio']['value']:.3f}x", answer)
        self.assertIn(slowest["remedies"][0]["advice"], answer)
        texts = set(ElementTree.parse(self.folder / "a.svg").getroot().itertext())
        self.assertIn(f"{slowest['ratio']['value']:.3f}x slower", texts)
        self.assertIn("prefers-color-scheme: dark", self.read("a.svg"))
        self.assert_refused(["report", STORED / "run.json", "--svg=a.svg", "--chart=pie"], chart)

    def test_a_wrong_row_opens_the_answer(self):
        result = json.loads((STORED / "phases.json").read_text())
        result["apis"][1]["status"] = "wrong"
        (self.folder / "wrong.json").write_text(json.dumps(result))
        page = self.callcost("report", "wrong.json", "--html=-").stdout
        self.assertRegex(page, r'"The answer">\s*<p>1 of 4 rows gave a wrong answer')

    def test_a_result_that_was_saved_badly_is_refused_with_the_cause(self):
        text = (STORED / "host.json").read_text()
        for content, cause in [
            (text.encode("utf-16"), "UTF-16"),
            (text[:900].encode(), "cut short"),
            (b"", "is empty"),
        ]:
            (self.folder / "bad.json").write_bytes(content)
            self.assert_refused(["report", "bad.json"], "bad.json", cause)

    def test_the_readme_quotes_the_recorded_result(self):
        recorded = sorted((ROOT / "results").glob("*.json"))
        shown = self.callcost("report", *recorded).stdout
        self.assertEqual(shown.count("not measured now"), len(recorded))
        table = re.search(r"```\n(ecef-f32: .*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
        self.assertIn(table[1], shown)

    def test_any_result_is_also_markdown(self):
        host = FIXTURES / "format-1/host.json"
        shown = self.callcost("report", host, "--format", "markdown").stdout
        self.assertIn("| boundary | empty call |", shown)
        self.assert_refused(["report", host, "--format", "pdf"], "--format pdf", "markdown")

    def test_a_page_replaces_no_input(self):
        shutil.copy(STORED / "inspect.json", self.folder)
        self.assert_refused(["report", "--html", "inspect.json", STORED / "run.json"], "replace")
        self.assert_refused(["inspect", "old.log", "--html", "new.log"], "replace")
        self.assert_refused(["inspect", "old.log", "--html", "x", "--json", "./x"], "both")
        self.assert_refused(["run", "--html", "absent/page.html"], "cannot write")
        self.assertEqual(self.read("inspect.json"), (STORED / "inspect.json").read_text())

    def test_only_a_page_needs_matplotlib_and_it_is_missed_before_the_work(self):
        environment = self.python_that("exit 1")
        self.callcost("inspect", "new.log", env=environment)
        done = self.callcost("inspect", "new.log", "--html=a.html", expect=3, env=environment)
        self.assertEqual(done.stdout, "")
        self.assertIn("pip install matplotlib", done.stderr)

    def test_a_failure_to_draw_loses_no_result(self):
        environment = self.python_that('[ "$1" = -c ] || { echo out of ink >&2; exit 1; }')
        done = self.callcost("inspect", "new.log", "--html=a.html", expect=3, env=environment)
        self.assertIn("out of ink", done.stderr)
        kept = self.folder / re.search(r"callcost report '?(.*\.json)", done.stderr)[1]
        self.addCleanup(kept.resolve().unlink)
        self.assertEqual(self.callcost("report", kept).stdout, done.stdout)

    def test_brackets_in_a_name_are_no_nesting(self):
        result = json.loads((STORED / "inspect.json").read_text())
        result["kernels"][0]["name"] = '\\"' + "[" * 80
        (self.folder / "a.json").write_text(json.dumps(result))
        self.assertIn("[[[[", self.callcost("report", "a.json").stdout)
        (self.folder / "a.json").write_text('["\\\\",' * 80 + "0" + "]" * 80)
        self.assert_refused(["report", "a.json"], "nests deeper")

    def test_rows_whose_code_is_unknown_are_not_called_the_same(self):
        result = json.loads((STORED / "run.json").read_text())
        for variant in result["variants"]:
            variant["code_hash"] = None
        (self.folder / "a.json").write_text(json.dumps(result))
        shown = self.callcost("report", "a.json").stdout
        self.assertNotRegex(shown, "same code|since the machine code")
        self.callcost("report", "a.json", "--html=a.html")

    def test_code_that_an_audit_could_not_read_is_not_said_to_differ(self):
        result = json.loads((STORED / "audit.json").read_text()) | {"against": "old"}
        for change, said in [("changed", "code differs in step"), (None, "could not be read")]:
            result["builds"][1]["kernels"][0]["code_change"] = change
            (self.folder / "a.json").write_text(json.dumps(result))
            shown = " ".join(self.callcost("report", "a.json").stdout.split())
            self.assertIn(said, shown)
        self.assertNotIn("differs in", shown)

    def test_an_edited_result_is_refused_by_name(self):
        for kind, key, value in [
            ("inspect", "kernels", []),
            ("inspect", "gate", 7),
            ("inspect", "command", "juggle"),
            ("diff", "changes", [{"old": None, "new": None, "status": "changed"}]),
        ]:
            edited = json.loads((STORED / f"{kind}.json").read_text()) | {key: value}
            (self.folder / "edited.json").write_text(json.dumps(edited))
            self.assert_refused(["report", "edited.json"], "edited.json")


if __name__ == "__main__":
    unittest.main()
