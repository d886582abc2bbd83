# frozen_string_literal: true

module Polybolt
  # Tracks whether a spout may still have tuples to emit, and knows whether it wants to hear of acks and fails.
  class SpoutStatus
    def initialize(spout)
      @hears_ack, @hears_fail = %i[ack fail].map { |hook| spout.__send__(:polybolt_overrides?, hook) }
      @done = false
      @exhausted = false
    end

    def exhausted? = @exhausted

    # Returns whether the spout's `ack` or `fail` hook is called for the tuple with this id.
    def listens?(id) = !id.nil? && (@hears_ack || @hears_fail)

    # Whether the spout itself replays the tuple with this id.
    def replays?(id) = !id.nil? && @hears_fail

    def done
      @exhausted = true unless @done
      @done = true
    end

    # Call this when a tuple has failed. Even a spout that is done is then asked for tuples again, so that it can
    # replay. That lasts until a call of `next_tuple` emits nothing.
    def reopen
      @exhausted = false
    end

    def emitted_nothing
      @exhausted = @done
    end
  end
end
