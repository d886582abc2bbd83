require "minitest/autorun"
require "polybolt/testing"
require_relative "split"

class SplitTest < Minitest::Test
  def test_emits_each_word
    bolt = Polybolt::Testing::BoltHarness.new(Split.new, inputs: %w[line], outputs: %w[word])

    assert_equal [["rain"], ["and"], ["hail"]], bolt.feed([" rain and  hail"], [""])
  end
end
