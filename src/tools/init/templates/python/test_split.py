import unittest

from split import Split

from polybolt.testing import BoltHarness


class SplitTest(unittest.TestCase):
    def test_emits_each_word(self):
        bolt = BoltHarness(Split(), inputs=["line"], outputs=["word"])
        bolt.feed([" rain and  hail"], [""])
        self.assertEqual(bolt.values(), [["rain"], ["and"], ["hail"]])


if __name__ == "__main__":
    unittest.main()
