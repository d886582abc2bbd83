# frozen_string_literal: true

require_relative "harness"

module Polybolt
  module Testing
    # Asks a spout for tuples, and acks or fails them. The spout is prepared and activated when the harness is made.
    class SpoutHarness < Harness
      def done? = @done

      # Calls `next_tuple` until the spout has emitted `count` tuples, a call emits none, or the spout is done. Returns
      # the values of the new tuples on the default stream.
      def take(count = 1)
        new_rows do
          goal = @emits.size + count
          until @done || (before = @emits.size) >= goal
            request("next", "count" => 1)
            @done = @sync.key?("done")
            break if @emits.size == before
          end
        end
      end

      # `ack` and `fail` settle tuples that the harness's `emits` has returned. They call the spout's hook only if a
      # real run would call it.
      def ack(*emits) = tell("ack", emits.select(&:id))

      def fail(*emits)
        handed_back = emits.select { |emit| emit.replay == :spout }
        @done = false unless handed_back.empty?
        tell("fail", handed_back)
      end

      def activate = request("activate")
      def deactivate = request("deactivate")

      private

      def start(component)
        super
        @done = false
        activate
      end

      def tell(outcome, emits)
        new_rows { request(outcome, "ids" => emits.flat_map { |emit| [emit.id, 1] }) unless emits.empty? }
      end

      def unpack(message)
        super.each_with_index do |emit, index|
          emit.replay = message["replay"].to_sym
          emit.id = message["id"]&.+(index)
        end
      end
    end
  end
end
