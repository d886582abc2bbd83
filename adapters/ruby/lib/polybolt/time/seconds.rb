# frozen_string_literal: true

module Polybolt
  # Converts between the times that components give and the whole microseconds in which the adapter computes.
  # Whole microseconds keep sums exact, so that windows of 0.1 s do not drift.
  module Seconds
    MICROS = 1_000_000
    # The limit on the size of an event time in seconds, which is the same in every adapter. Below it, a time in
    # microseconds fits a 64-bit integer.
    MAX = 4_000_000_000_000

    class << self
      # Converts seconds to whole microseconds. It rounds halves up, as the other adapters do. Ruby's `round` would
      # round a negative half down.
      def to_micros(seconds)
        exact = seconds * MICROS
        micros = exact.floor
        exact - micros >= 0.5 ? micros + 1 : micros
      end

      # Converts microseconds to seconds. The result is an Integer if it is a whole number, and otherwise a Float.
      def from_micros(micros) = (micros % MICROS).zero? ? micros / MICROS : micros.fdiv(MICROS)

      # Returns `seconds`, which is a result of the hook `event_time`. Raises if it is `MAX` or more away from 1970.
      def check_event_time(seconds)
        return seconds if seconds.abs < MAX

        raise Error, "the result of event_time is #{seconds}, which is too far from 1970 to be a number of seconds; " \
                     "if it is in microseconds or nanoseconds, divide it by 1e6 or 1e9"
      end

      # Reads a number of seconds, which may be negative, and returns it in microseconds.
      def offset(seconds, name)
        return to_micros(seconds) if number?(seconds)

        raise Error, "#{name} is #{Report.brief(seconds)}; give a number of seconds"
      end

      # Converts a length of time from seconds to microseconds. Raises if it is not a number or the result is below
      # `least`, with an error that calls the value `name`.
      def duration(seconds, name, least: 1)
        return to_micros(seconds) if number?(seconds) && to_micros(seconds) >= least

        raise Error, "#{name} is #{Report.brief(seconds)}; give #{least.zero? ? "0 or more" : "more than 0"} seconds"
      end

      def number?(value) = value.is_a?(Numeric) && value.real? && value.finite?
    end
  end
end
