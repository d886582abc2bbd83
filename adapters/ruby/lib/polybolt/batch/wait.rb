# frozen_string_literal: true

module Polybolt
  module Batch
    # Runs a spout's `waiting` block, and abandons the block when SIGTERM arrives.
    class Wait
      # Raised inside a spout's `waiting` block to end it. It is not a StandardError, so a plain `rescue` in the spout
      # does not catch it.
      class Abandoned < SignalException
        def initialize = super("TERM")
      end

      def initialize(channel)
        @channel = channel
        @lock = Mutex.new
        @thread = nil
      end

      def active? = !@thread.nil?

      # Runs the block, and returns its value. SIGTERM raises Abandoned in it only while it is blocked, so a block that
      # has already read data from the source still returns that data.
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

      # Ends the running `waiting` block, if there is one, by raising Abandoned in its thread. A new thread does this,
      # because the signal handler that calls this method may not take a lock.
      def abandon
        Thread.new { while_active { @thread.raise(Abandoned.new) } } if active?
      end

      private

      def begin_wait
        @thread = Thread.current
        # The message `waiting` stops the host's liveness clock, and any other message starts it again. Every write
        # during the wait therefore ends with a `waiting` message.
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
