"""Pages in headless Chromium, used as a reader would use them."""

import json
import re
import shutil
import unittest

from browser import start_chromium
from reports import report
from support import FIXTURES, CliTest

STORED = FIXTURES / "format-1"
HOSTILE = '$\\x^{$</td></script></svg><img src=x onerror="document.title=1">{{ 7*7 }}&amp;'
ENTER = "\ue007"


class Page(CliTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = start_chromium()
        cls.addClassCleanup(cls.browser.driver.quit)

    def show(self, *arguments):
        self.callcost(*arguments, "--html", "page.html")
        self.page = self.folder / "page.html"
        self.browser.open(self.page)

    def assert_quiet(self):
        self.assertEqual(self.browser.console(), [])
        self.assertEqual(self.browser.requests(), [self.page.as_uri()])

    def column(self, number):
        return self.browser.texts(f"tbody td:nth-child({number})")

    def heading(self, title):
        return self.browser.driver.find_element("xpath", f"//th/button[.='{title}']")

    def test_a_table_sorts_and_filters_and_a_hostile_name_stays_text(self):
        (self.folder / "a.log").write_text(report("k10", 100) + report("foe", 24) + report("k9", 9))
        saved = self.callcost("inspect", "a.log", "--json=-").stdout
        (self.folder / "a.json").write_text(saved.replace('"foe"', json.dumps(HOSTILE)))
        self.show("report", "a.json")
        self.assertCountEqual(self.column(1), ["k10", HOSTILE, "k9"])
        self.assertEqual(self.browser.texts("img"), [])
        self.assertIn("a.log", self.browser.driver.title)
        self.assertTrue(any(text.startswith(HOSTILE[:20]) for text in self.browser.texts("text")))

        self.heading("regs").click()
        self.assertEqual(self.column(3), ["100", "24", "9"])
        self.heading("regs").send_keys(ENTER)
        self.assertEqual(self.column(3), ["9", "24", "100"])
        self.assertEqual(self.browser.texts("[aria-sort=ascending]"), ["regs"])
        self.heading("kernel").click()
        self.assertEqual(self.column(1), [HOSTILE, "k9", "k10"])
        self.browser.find("input").send_keys("SM_80 <img")
        self.assertEqual(self.column(1), [HOSTILE])
        self.assertEqual(self.browser.find(".count").text, "1 of 3 rows")
        self.assert_quiet()

        # The policy stops what escaping might miss, and these checks would see it.
        self.page.write_text(self.page.read_text().replace("<main>", f"<main>{HOSTILE}"))
        self.browser.open(self.page)
        self.assertIn("a.log", self.browser.driver.title)
        self.assertIn("Content Security Policy", " ".join(self.browser.console()))
        self.assertIn((self.folder / "x").as_uri(), self.browser.requests())

    def test_every_kind_of_result_reads_in_dark_on_a_phone_and_in_print(self):
        kinds = sorted(path.stem for path in STORED.glob("*.json"))
        for kind in kinds:
            # Whatever a user or a machine can name.
            keys = "name|variant|baseline|to|group|boundary|advice|callee|workload|hardware|summary"
            text = (STORED / f"{kind}.json").read_text()
            poison = json.dumps(HOSTILE + "\x01")[1:-1]
            text = re.sub(f'"(?:{keys})": ?"', lambda key, tail=poison: key[0] + tail, text)
            (self.folder / kind).write_text(text)
        self.show("report", *kinds)
        evaluate = self.browser.evaluate
        self.assertEqual(len(self.browser.texts("article .answer")), len(kinds))
        self.assertEqual(len(self.browser.texts("article:has(figure svg)")), len(kinds))
        self.assertEqual(self.browser.texts("img"), [])
        ids = evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
        self.assertEqual(len(ids), len(set(ids)))
        self.assertLessEqual(
            set(re.findall(r'(?:url\(|href=")#([\w-]+)', self.page.read_text())), {*ids}
        )
        self.assert_quiet()

        def brightness(selector, part):
            colour = evaluate(f"getComputedStyle(document.querySelector('{selector}')).{part}")
            return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

        for scheme, media, is_dark in [
            ("light", "screen", False),
            ("dark", "screen", True),
            ("dark", "print", False),
        ]:
            self.browser.open(self.page, scheme, width=375, media=media)
            self.assertEqual(brightness("body", "backgroundColor") < 60, is_dark)
            self.assertEqual(brightness("svg text", "fill") > 128, is_dark)
            if media == "screen":
                self.assertLessEqual(evaluate("document.documentElement.scrollWidth"), 375)

    def test_a_long_name_does_not_wrap_inside_its_value(self):
        lengths = range(30, 70)
        (self.folder / "a.log").write_text("".join(report(f"k{n}", 24) for n in lengths))
        saved = self.callcost("inspect", "a.log", "--json=-").stdout
        saved = re.sub(r'"k(\d+)"', lambda name: f'"<{"k" * int(name[1])}>=256,4"', saved)
        (self.folder / "a.json").write_text(saved)
        self.show("report", "a.json")
        self.browser.open(self.page, width=375)
        self.assertCountEqual(self.column(1), [f"<{'k' * n}>=256,4" for n in lengths])
        lines_of_each_value = """[...document.querySelectorAll('td.long')].map(cell => {
            const text = cell.lastChild, value = new Range();
            value.setStart(text, text.data.indexOf('='));
            value.setEnd(text, text.length);
            return value.getClientRects().length;
        })"""
        self.assertEqual(self.browser.evaluate(lines_of_each_value), [1] * len(lengths))

    def test_times_sort_by_value_and_the_unknown_comes_last(self):
        result = json.loads((STORED / "host.json").read_text())
        row = next(row for row in result["boundaries"] if row["status"] == "measured")
        times = [1.2e6, None, 900.0, 2e9, 35e3]
        result["boundaries"] = [row | {"first_call_ns": time} for time in times]
        (self.folder / "host.json").write_text(json.dumps(result))
        self.show("report", "host.json")
        place = self.browser.texts("th").index("first call") + 1
        rising = ["900 ns", "35.0 µs", "1.20 ms", "2.00 s"]
        for order in (rising[::-1], rising):
            self.heading("first call").click()
            self.assertEqual(self.column(place)[:5], [*order, "-"])

    def test_source_and_sass_travel_with_the_result(self):
        self.callcost("new", "mine")
        callee = self.folder / "mine" / "callee.cu"
        callee.write_text(callee.read_text().replace("8500.0f);", f"8500.0f); // {HOSTILE}"))
        run = ["run", "mine", "--no-gpu", "--build-dir=b", "--only=*/inline", "--only=*/rdc"]
        self.callcost(*run, "--json", "result.json")
        text = (self.folder / "result.json").read_text()
        self.assertNotIn(str(self.folder), text)

        # Without excerpts, --sass reads the build folder, and quotes no file that has changed.
        callee.write_text("\n" + callee.read_text())
        (self.folder / "old.json").write_text(text.replace('"excerpts"', '"ignored"'))
        self.show("report", "old.json", "--sass", "drag/inline", "drag/rdc")
        (source,) = self.browser.texts(".source")
        self.assertIn("acceleration(particle)", source)
        self.assertNotIn("8500", source)

        shutil.rmtree(self.folder / "b")
        shutil.rmtree(self.folder / "mine")
        self.show("report", "result.json")

        self.browser.find("summary.heading").click()
        line = self.browser.driver.find_element("xpath", "//button[contains(., 'expf(')]")
        self.assertIn(HOSTILE, line.text)
        line.send_keys(ENTER)
        for place, variant in enumerate(json.loads(text)["variants"], 2):
            pane = f".pane:nth-child({place})"
            self.assertIn("MUFU.EX2", " ".join(self.browser.texts(f"{pane} .chosen")))
            listed = "\n".join(self.browser.texts(f"{pane} .run pre")).splitlines()
            self.assertEqual(len(listed), variant["instructions"])
        self.assertIn("CALL", " ".join(self.browser.texts(".marked")))
        self.assertEqual(
            self.browser.find(".command").text,
            "callcost run mine --no-gpu --build-dir=b '--only=*/inline' '--only=*/rdc'",
        )
        self.assert_quiet()

    def test_five_thousand_kernels_are_all_within_reach(self):
        log = "".join(report(f"kernel_{n}", 8 + n % 240, stack=n) for n in range(5000))
        (self.folder / "big.log").write_text(log)
        self.show("inspect", "big.log")
        self.assertEqual(len(self.column(1)), 200)
        self.heading("stack").click()
        self.heading("stack").click()
        self.browser.find(".more").click()
        self.assertEqual(self.column(4), [str(n) for n in range(1200)])
        self.browser.find("input").send_keys("kernel_4321")
        self.assertEqual(self.column(1), ["kernel_4321"])
        self.assert_quiet()


if __name__ == "__main__":
    unittest.main()
