# frozen_string_literal: true

module Polybolt
  # The adapter was used wrongly, or was sent something that it cannot read.
  class Error < StandardError; end

  # A tuple cannot be sent. The message names the component, the stream and the field.
  class EmitError < Error; end

  # Ends the processing of a tuple that is rejected for its event time. `reason` is "late" or "future".
  class Rejection < Error
    attr_reader :reason, :time

    def initialize(reason, time)
      super(reason)
      @reason = reason
      @time = time
    end

    # Returns an empty backtrace, which stops Ruby from collecting a real one. Collecting it would cost more than adding
    # the tuple to a window.
    def backtrace = []
  end

  # The host closed its end of a pipe. This is a SystemExit, so it prints nothing and a component's plain `rescue` does
  # not catch it.
  class HostGone < SystemExit; end

  # `rescue Recoverable` catches every exception from a hook that should not end the process.
  module Recoverable
    def self.===(error)
      !(error.is_a?(SystemExit) || error.is_a?(SignalException) || error.is_a?(NoMemoryError))
    end
  end
end
