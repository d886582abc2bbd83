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

    # Returns whether the spout wants to be told the outcome of a tuple. It does if it gave the tuple an id, and defines
    # `ack` or `fail`.
    def listens?(id) = !id.nil? && (@hears_ack || @hears_fail)

    # Whether the spout itself replays the tuple with this id.
    def replays?(id) = !id.nil? && @hears_fail

    def done
      @exhausted = true unless @done
      @done = true
    end

    # Makes the driver call `next_tuple` again, even if the spout is done, so that the spout can replay a tuple. Call
    # this when a tuple has failed. The effect lasts until a call of `next_tuple` emits nothing.
    def reopen
      @exhausted = false
    end

    def emitted_nothing
      @exhausted = @done
    end
  end
end
