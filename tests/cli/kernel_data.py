"""The checks of the experiment "data", which hold on the CPU and on a GPU alike."""

from experiments import ExperimentTest


class KernelDataTest(ExperimentTest):
    def assert_data_is_as_described(self, *options):
        self.start_from("data")
        variants = self.variants("--seconds=0.01", *options, expect=1)
        for name, status, words in [
            ("update/inline/flags=update", "wrong", "y[77] is"),
            ("update/inline/flags=bin", "wrong", "bins[2] is 1, and the reference 0"),
            ("update/inline/flags=overrun", "wrong", "past the end of bins"),
            ("update/inline/flags=nan", "wrong", "rounded are NaN, the first in element 77"),
            ("objects/inline/flags=overrun", "wrong", "past the end of states"),
            ("objects/inline/flags=crash", "failed", "the set-up kernel"),
        ]:
            with self.subTest(name):
                variant = variants.pop(name)
                self.assertEqual((variant["status"], variant["time_ns"]), (status, None))
                self.assertIn(words, variant["reason"])
        self.assert_all_measured(variants)
        self.assertEqual(len(variants), 9)
