# frozen_string_literal: true

module Polybolt
  module Batch
    # Holds a bolt's emits, acks and fails until they are sent. An emit is first staged, so that it can be dropped if
    # its hook raises. `keep` then adds it to the messages that will be sent.
    class Outbox
      MAX_INTEGER = 2**53

      # The staged emits, each with its anchor. This is always the same Array, so a loop can hold it in a variable.
      attr_reader :staged

      def initialize
        @staged = []
        reset
      end

      def stage(emit, anchor)
        @staged << [emit, anchor]
      end

      def keep
        @staged.each { |emit, anchor| add(emit, anchor) }
        @staged.clear
      end

      def add(emit, anchor)
        message_for(emit).add_anchored(emit.row, anchor)
      end

      def drop
        @staged.clear
      end

      def ack(first, count)
        IdRanges.append(@acks, first, count)
      end

      # Queues a `fail` message for the ids in `ranges`. Failures are never combined into one message, because the host
      # assumes that any tuple in a message may have caused that message's error.
      def fail(ranges, error)
        @fails << { "command" => "fail", "ids" => ranges, "error" => error }.compact
      end

      # Queues the rejection of an input for its event time. Rejections with the same reason share one `fail` message.
      def reject(id, reason, time)
        message = @rejections[reason] ||= { "command" => "fail", "ids" => [], "reason" => reason, "times" => [] }
        IdRanges.append(message["ids"], id, 1)
        # A time far in the future may be too large for the codecs' integers, so a very large time is sent as a Float.
        message["times"] << (time.abs < MAX_INTEGER ? time : [time, Float::MAX].min.to_f)
      end

      # Removes the kept emits, the acks and the fails, and returns them as frames. Emits that `keep` has not yet taken
      # stay here. Emits come before the acks of their anchors.
      def take(channel)
        messages = @messages
        outcomes = @fails.concat(@rejections.values)
        outcomes << { "command" => "ack", "ids" => @acks } unless @acks.empty?
        reset
        messages.flat_map { |message| message.frames(channel) } + outcomes.map { |outcome| channel.encode(outcome) }
      end

      private

      def reset
        @messages = []
        @latest = {}
        @acks = []
        @fails = []
        @rejections = {}
      end

      def message_for(emit)
        message = @latest[emit.stream]
        return message if message&.takes?(emit)

        @messages << (@latest[emit.stream] = EmitMessage.for(emit))
        @messages.last
      end
    end
  end
end
