import unittest

from count import Count

from polybolt.testing import BoltHarness


class CountTest(unittest.TestCase):
    def test_emits_totals_at_the_end(self):
        bolt = BoltHarness(Count(), inputs=["word"], outputs=["word", "count"])
        bolt.feed(["rain"], ["hail"], ["rain"])
        bolt.finish()
        self.assertCountEqual(bolt.values(), [["rain", 2], ["hail", 1]])


if __name__ == "__main__":
    unittest.main()
