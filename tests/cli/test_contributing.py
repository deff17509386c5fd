"""Applies examples of CONTRIBUTING.md to a copy of the tree, and builds what they add."""

import json
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from experiments import ExperimentTest, by_name
from support import CALLCOST, NVCC, ROOT

ADDITION = re.compile(r"Add to `([^`\n]+)`:\n\n```\w+\n(.*?)```", re.DOTALL)


class Contributing(ExperimentTest):
    def apply(self, heading):
        for folder in ("variants", "templates", "harness/cuda"):
            shutil.copytree(ROOT / folder, self.folder / folder)
        section = (ROOT / "CONTRIBUTING.md").read_text().split(f"\n## {heading}\n")[1]
        for name, text in ADDITION.findall(section.partition("\n## ")[0]):
            with (self.folder / name).open("a") as file:
                file.write(f"\n{text}")

    def test_the_boundary_is_linked_with_lto_and_keeps_its_call(self):
        self.apply("A boundary")
        # The program reads its own tree's boundaries, so this does what it would ask of Ninja.
        generate = [sys.executable, "-B", "variants/generator/generate.py", "--arch=sm_90"]
        generate += ["--experiment=variants/geodetic/experiment.toml", "--nvcc", "own", NVCC]
        subprocess.run([*generate, "--render=.", "--depfile=d"], cwd=self.folder, check=True)
        builder = Path(CALLCOST).with_name("callcost-build")
        recipe = self.folder / "ecef-f32+lto-noinline.recipe.json"
        self.assertEqual(json.loads(recipe.read_text())["link"], "lto")
        matrix = self.folder / "matrix"
        subprocess.run([builder, recipe, matrix, "built.json", "d"], cwd=self.folder, check=True)
        cubin = matrix / "ecef-f32/lto-noinline/variant.cubin"
        self.assertRegex(self.callcost("inspect", cubin, "--calls").stdout, r"to_ecef")

    def test_the_workload_gives_the_right_answers(self):
        self.apply("A workload")
        run = ["run", "variants/geodetic", "--build-dir=build", "--only=ecef-half-turns/inline"]
        self.assert_all_measured(by_name(self.result(*run, "--target=cpu", "--seconds=0.01")))

    def test_every_file_that_the_guides_name_exists(self):
        for guide in ("CONTRIBUTING.md", "docs/architecture.md"):
            text = (ROOT / guide).read_text()
            added = {name for name, _ in ADDITION.findall(text)}
            tops = "analysis|harness|variants|templates|tests|setup"
            for name in set(re.findall(rf"`((?:{tops})/[\w./-]*)`", text)) - added:
                with self.subTest(name):
                    self.assertTrue((ROOT / name).exists())


if __name__ == "__main__":
    unittest.main()
