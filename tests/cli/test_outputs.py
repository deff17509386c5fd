"""No output replaces an input, another output, or a file of another kind."""

import json
import os
import shutil
import subprocess
import unittest

from experiments import ExperimentTest
from projects import snapshot
from support import CALLCOST, FIXTURES

STORED = FIXTURES / "format-1"


class Outputs(ExperimentTest):
    def setUp(self):
        super().setUp()
        for name in ("inspect.json", "run.json", "merged.json", "shard.json"):
            shutil.copy(STORED / name, self.folder)

    def assert_nothing_is_written(self, arguments, *words, **options):
        with self.subTest(arguments):
            before = snapshot(self.folder)
            self.assert_refused(arguments, *words, **options)
            self.assertEqual(snapshot(self.folder), before)

    def test_every_command_leaves_a_file_of_another_kind(self):
        (self.folder / "Makefile").write_text("all:\n")
        for command in [
            *(["run"], ["calibrate"], ["host"], ["phases"], ["audit", "."]),
            *(["merge", "shard.json"], ["inspect", "run.json"], ["diff", "run.json", "run.json"]),
        ]:
            for option, kind in [("--json", "result"), ("--html", "page")]:
                self.assert_nothing_is_written(
                    [*command, option, "Makefile"], f"Makefile, which is not a callcost {kind}"
                )

    def test_a_kind_is_told_by_content_and_not_by_name(self):
        for option, name, text in [
            ("--json", "package.json", '{"format": 1, "command": "make"}'),
            ("--json", "empty.cuh", ""),
            ("--html", "index.html", "<!DOCTYPE html>\n<title>callcost</title>"),
            ("--svg", "logo.svg", '<svg xmlns="http://www.w3.org/2000/svg"/>'),
        ]:
            (self.folder / name).write_text(text)
            command = "inspect" if option == "--json" else "report"
            self.assert_nothing_is_written([command, "run.json", option, name], name, "replace")

    def test_a_kind_replaces_itself_and_an_empty_file(self):
        for command, option in [("inspect", "--json"), ("report", "--html"), ("report", "--svg")]:
            (self.folder / option[2:]).touch()
            for _ in range(2):
                self.callcost(command, "inspect.json", option, option[2:])
        self.assert_nothing_is_written(["report", "run.json", "--html=svg"], "not a callcost page")
        self.assert_nothing_is_written(["report", "run.json", "--svg=html"], "not a callcost chart")

    def test_an_input_is_known_under_any_name(self):
        (self.folder / "soft").symlink_to("run.json")
        (self.folder / "here").symlink_to(".")
        os.link(self.folder / "run.json", self.folder / "hard")
        for name in ("run.json", "soft", "hard", "here/./run.json", self.folder / "run.json"):
            self.assert_nothing_is_written(["inspect", "run.json", "--json", name], "reads")
        with (self.folder / "run.json").open() as redirected:
            self.assert_nothing_is_written(
                ["inspect", "-", "--json=run.json"], "as standard input", stdin=redirected
            )

    def test_each_command_names_its_inputs(self):
        (self.folder / "empty").touch()
        for arguments in [
            ["diff", "inspect.json", "run.json", "--json=inspect.json"],
            ["diff", "inspect.json", "run.json", "--json=run.json"],
            ["merge", "merged.json", "--json=merged.json"],
            ["inspect", "run.json", "--budget=empty", "--json=empty"],
            ["report", "empty", "--svg=empty"],
            ["run", "empty", "--html=empty"],
            ["audit", ".", "--stdin=run.json", "--json=run.json", "--", "app"],
            ["audit", ".", "--compare=unwritten", "--json=./unwritten", "--", "app"],
            ["audit", ".", "--json=run.json", "--", "app", "run.json"],
        ]:
            self.assert_nothing_is_written(arguments, "which this command reads")

    def test_two_outputs_need_two_files(self):
        (self.folder / "dangling").symlink_to("new")
        for arguments in [
            ["inspect", "run.json", "--json=new", "--html=dangling"],
            ["inspect", "run.json", "--json=-", "--html=/dev/stdout"],
            ["report", "run.json", "--html=new", "--svg=./new"],
        ]:
            self.assert_nothing_is_written(arguments, "both go to")
        with (self.folder / "text").open("w") as text:
            command = [CALLCOST, "inspect", STORED / "run.json", "--json", text.name]
            done = subprocess.run(command, stdout=text, stderr=subprocess.PIPE, text=True)
        self.assertIn("standard output and --json both go to", done.stderr)

    def test_devices_are_written_to_and_an_appended_log_is_not_emptied(self):
        self.callcost("inspect", "run.json", "--json", os.devnull)
        log = self.folder / "log"
        log.write_text("earlier\n")
        with log.open("a") as appended:
            command = [CALLCOST, "inspect", STORED / "run.json", "--json=/dev/stdout"]
            subprocess.run(command, stdout=appended, check=True)
        first, rest = log.read_text().split("\n", 1)
        self.assertEqual((first, json.loads(rest)["command"]), ("earlier", "inspect"))

    def test_the_result_in_the_build_folder_is_an_output_too(self):
        self.start_new()
        run = [*self.RUN, "--no-gpu", "--only=*/inline"]
        (self.folder / "my build").mkdir()
        self.assert_refused([*run, "--html=my build/static.json"], "both go to")
        (self.folder / "my build/static.json").write_text("mine")
        self.assert_refused(run, "static.json, which is not a callcost result")
        self.assertEqual((self.folder / "my build/static.json").read_text(), "mine")


if __name__ == "__main__":
    unittest.main()
