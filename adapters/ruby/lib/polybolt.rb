# frozen_string_literal: true

require_relative "polybolt/version"
require_relative "polybolt/bolt"
require_relative "polybolt/spout"

# Spouts and bolts for polybolt and Apache Storm.
#
#   class Split < Polybolt::Bolt
#     def process(tup)
#       tup["line"].split.each { |word| emit([word]) }
#     end
#   end
#
#   Split.new.run
module Polybolt
  autoload :WindowBolt, "#{__dir__}/polybolt/window_bolt"

  # When a host has started this process, the protocol's pipes are moved off stdin and stdout at once. Otherwise text
  # that the script prints while it loads would reach the host as a broken frame.
  Stdio.pipes if ENV.key?("POLYBOLT_TASK")
end
