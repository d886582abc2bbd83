# frozen_string_literal: true

module Polybolt
  # Converts between the times that components give and the whole microseconds in which the adapter computes.
  # Whole microseconds keep sums exact, so that windows of 0.1 s do not drift.
  module Seconds
    MICROS = 1_000_000
    # Every adapter has this limit on event times. Up to it, a time in microseconds fits a 64-bit integer.
    MAX = 4_000_000_000_000

    class << self
      # Rounds halves up, as the other adapters do. `round` would take a negative half down.
      def to_micros(seconds)
        exact = seconds * MICROS
        micros = exact.floor
        exact - micros >= 0.5 ? micros + 1 : micros
      end

      # Whole seconds are returned as an Integer.
      def from_micros(micros) = (micros % MICROS).zero? ? micros / MICROS : micros.fdiv(MICROS)

      # Returns the result of the hook `event_time`, or raises if it is beyond the limit.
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

      # Reads a length of time, and returns it in microseconds, of which it must have at least `least`.
      def duration(seconds, name, least: 1)
        return to_micros(seconds) if number?(seconds) && to_micros(seconds) >= least

        raise Error, "#{name} is #{Report.brief(seconds)}; give #{least.zero? ? "0 or more" : "more than 0"} seconds"
      end

      def number?(value) = value.is_a?(Numeric) && value.real? && value.finite?
    end
  end
end
