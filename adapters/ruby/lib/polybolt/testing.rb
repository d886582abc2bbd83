# frozen_string_literal: true

require_relative "../polybolt"
require_relative "testing/bolt_harness"
require_relative "testing/spout_harness"

module Polybolt
  # Runs a component inside a unit test, through the drivers of a real run but with no host.
  #
  #   split = Polybolt::Testing::BoltHarness.new(Split.new, inputs: %w[line], outputs: %w[word])
  #   assert_equal [["to"], ["be"]], split.feed(["to be"])
  module Testing
    # Makes `run` do nothing, so that a test can require a script that ends in `run`.
    module NoRun
      def run; end
    end

    Component.prepend(NoRun)
  end
end
