"""For the test of the runner itself."""

import unittest


class Outcomes(unittest.TestCase):
    def test_skipped(self):
        self.skipTest("on purpose")

    def test_failed_in_a_subtest(self):
        with self.subTest():
            self.fail("on purpose")
