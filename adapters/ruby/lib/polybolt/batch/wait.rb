# frozen_string_literal: true

module Polybolt
  module Batch
    # Runs a spout's `waiting` block, and abandons the block when SIGTERM arrives.
    class Wait
      # This exception ends the block. It is not a StandardError, so a plain `rescue` in the spout does not catch it.
      class Abandoned < SignalException
        def initialize = super("TERM")
      end

      def initialize(channel)
        @channel = channel
        @lock = Mutex.new
        @thread = nil
      end

      def active? = !@thread.nil?

      # Runs the block. It is abandoned only while it blocks, so a block that has already read an item returns it.
      def around(&block)
        Thread.handle_interrupt(Abandoned => :never) do
          begin_wait
          Thread.handle_interrupt(Abandoned => :on_blocking) { block.call }
        ensure
          end_wait
        end
      end

      # Runs the block only if the spout is waiting. The wait cannot end until the block has returned.
      def while_active
        @lock.synchronize { yield if active? }
      end

      # Abandons the wait. This uses a new thread, because the signal handler that calls it may not take a lock.
      def abandon
        Thread.new { while_active { @thread.raise(Abandoned.new) } } if active?
      end

      private

      def begin_wait
        @thread = Thread.current
        # Any other message starts the host's liveness clock again, so every write now ends with `waiting`.
        @channel.trailer = { "command" => "waiting" }
        @channel.write([])
      end

      def end_wait
        @lock.synchronize { @thread = nil }
        @channel.trailer = nil
        discard_late_signals
      end

      def discard_late_signals
        Thread.handle_interrupt(Abandoned => :immediate) { Thread.pass } if Thread.pending_interrupt?
      rescue Abandoned
        retry
      end
    end
  end
end
