require "minitest/autorun"
require "polybolt/testing"
require_relative "count"

class CountTest < Minitest::Test
  def test_emits_totals_at_the_end
    bolt = Polybolt::Testing::BoltHarness.new(Count.new, inputs: %w[word], outputs: %w[word count])
    bolt.feed(["rain"], ["hail"], ["rain"])

    assert_equal [["hail", 1], ["rain", 2]], bolt.finish.sort
  end
end
