# frozen_string_literal: true

require_relative "errors"
require_relative "stdio"

module Polybolt
  # What spouts and bolts share. Its variables start with `@polybolt`, and there is no `initialize` to call, so a
  # subclass is free to have its own.
  class Component
    # Hook: runs once, before any other.
    def prepare(conf, context); end

    # Hook: runs once, when the task is shut down.
    def close; end

    # Serves the host until it closes the input.
    def run
      if Stdio.pipes.first.tty?
        abort "#{$PROGRAM_NAME} is a polybolt component. Name it under `run:` in a topology file, " \
              "and start that with `polybolt run FILE`."
      end
      driver = polybolt_negotiate or return
      polybolt_attach(driver)
      driver.run
    end

    # A map that belongs to this task, and that the host saves. It has the methods of a Hash.
    def state
      @polybolt_state || (@polybolt_state = polybolt_driver.claim_state)
    end

    def state=(_map)
      raise Error, "`state` cannot be assigned, as that would lose what was saved; use its keys, or `state.replace`"
    end

    def conf = polybolt_driver.conf
    def context = polybolt_driver.context
    def task_id = context["taskid"]
    def component_name = context["componentid"]

    # Writes to the host's log at :trace, :debug, :info, :warn or :error.
    def log(message, level: :info)
      polybolt_driver.log(message, level)
    end

    # Records an exception or a message as an error of this component. It fails no tuple.
    def report_error(error)
      polybolt_driver.report_error(error)
    end

    def report_metric(name, value)
      polybolt_driver.report_metric(name, value)
    end

    # Ruby inspects the receiver of every NameError, which would otherwise read the whole state.
    def inspect = "#<#{self.class}>"

    private

    # This loads most of the adapter and its codecs. That leaves little garbage, so collecting would only delay it.
    def polybolt_negotiate
      was_disabled = GC.disable
      require_relative "handshake"
      Handshake.new(self, *Stdio.pipes).negotiate
    ensure
      GC.enable unless was_disabled
    end

    def polybolt_attach(driver)
      @polybolt_driver = driver
    end

    def polybolt_driver
      @polybolt_driver or raise Error, "#{self.class} is not running; do this in `prepare` or a later hook"
    end
  end
end
