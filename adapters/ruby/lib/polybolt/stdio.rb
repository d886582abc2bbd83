# frozen_string_literal: true

module Polybolt
  # Moves the protocol's pipes away from descriptors 0 and 1, so that `puts`, C libraries and child processes cannot use
  # them. Under `run --debug`, the host passes the user's terminal as descriptors 3 and 4, and this module makes the
  # terminal descriptors 0 and 1.
  module Stdio
    class << self
      # Returns the protocol's input and output. The first call moves them away from descriptors 0 and 1.
      def pipes
        @pipes ||= take_pipes
      end

      private

      def take_pipes
        # The variable is removed so that a program which this process starts does not behave as a task.
        ENV.delete("POLYBOLT_TASK")
        if ENV.delete("POLYBOLT_DEBUG") == "1"
          return [take(0, "r", descriptor(3, "r")),
                  take_output(descriptor(4, "w"))]
        end

        [File.open(File::NULL) { |null| take(0, "r", null) }, take_output(descriptor(2, "w"))]
      end

      def take(number, mode, replacement)
        pipe = descriptor(number, mode).dup
        descriptor(number, mode).reopen(replacement)
        pipe.binmode
      end

      def take_output(replacement)
        output = take(1, "w", replacement)
        $stdout.flush
        $stdout.sync = output.sync = true
        output
      end

      # Returns a new IO on the descriptor, with an empty buffer. STDOUT itself is not used, because copying or
      # reopening it would flush text that was printed earlier into the protocol's pipe.
      def descriptor(number, mode)
        IO.for_fd(number, mode, autoclose: false)
      end
    end
  end
end
