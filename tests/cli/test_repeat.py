"""A repeated run reuses the manifest, but never one that is out of date."""

import os
import unittest

from experiments import ExperimentTest, write_npy


class Repeat(ExperimentTest):
    def elements(self, **options):
        return self.static("--only=floor", **options)["floor/inline"]["elements"]

    def test_nothing_is_generated_until_a_file_or_a_link_changes(self):
        self.start_from("sweep")
        self.edit("experiment.toml", "uniform = [1, 2]", 'from = "values.npy"')
        self.edit("experiment.toml", "elements = 1_000_000", "")
        for rows in (2, 3):
            write_npy(self.experiment / f"{rows}.npy", "<f4", (rows,), "f", [1] * rows)
        link = self.experiment / "values.npy"
        link.symlink_to("2.npy")
        self.assertEqual(self.elements(), 2)
        with_no_python = os.environ | {"PYTHONHOME": str(self.folder)}
        self.assertEqual(self.elements(env=with_no_python), 2)
        self.assertIn("floor/inline/arch=sm_80", self.names("--arch=sm_90", "--arch=sm_80"))

        link.unlink()
        link.symlink_to("3.npy")
        self.assertEqual(self.elements(), 3)
        self.callcost(*self.RUN, "--no-gpu", env=with_no_python, expect=3)

        link.unlink()
        link.symlink_to("2.npy")
        self.append('#include "callee.cu"', "factor.cuh")
        # As when an old copy is put back, which Ninja would not notice.
        os.utime(self.experiment / "factor.cuh", (0, 0))
        self.assert_refused([*self.RUN, "--no-gpu"], "through another header")


if __name__ == "__main__":
    unittest.main()
