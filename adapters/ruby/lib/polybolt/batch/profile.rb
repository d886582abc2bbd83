# frozen_string_literal: true

module Polybolt
  module Batch
    # Adds up the time that each activity takes, such as the component's code (`:user`) or the codec (`:codec`). If
    # calls of `measure` are nested, time in the inner block does not count for the outer one.
    class Profile
      def initialize
        @seconds = Hash.new(0.0)
      end

      def totals = { "user" => @seconds[:user], "codec" => @seconds[:codec] }

      def measure(account)
        outer = Thread.current[:polybolt_account]
        started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
        Thread.current[:polybolt_account] = account
        yield
      ensure
        spent = Process.clock_gettime(Process::CLOCK_MONOTONIC) - started
        @seconds[account] += spent
        @seconds[outer] -= spent
        Thread.current[:polybolt_account] = outer
      end
    end
  end
end
