# frozen_string_literal: true

require_relative "../codec"
require_relative "../channel"

module Polybolt
  module Testing
    # A Channel for unit tests. It collects the component's messages in a list, and uses no pipe.
    class LoopbackChannel < Channel
      def initialize(task_ids)
        super(nil, nil, Codec::JsonLines)
        @task_ids = task_ids
        @sent = Queue.new
      end

      def write(frames)
        frames.each { |frame| @sent << codec.decode(frame) }
        @written_at = now
      end

      def ask
        yield
        @task_ids.dup
      end

      # Removes and returns the messages that the component has sent.
      def take = Array.new(@sent.size) { @sent.pop }

      # Encodes and decodes a value, so that the result is what a real run would deliver.
      def round_trip(value) = codec.decode(encode({ "values" => codec.snapshot.take(value) }))["values"]
    end
  end
end
