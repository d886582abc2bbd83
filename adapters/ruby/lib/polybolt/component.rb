# frozen_string_literal: true

require_relative "errors"
require_relative "stdio"

module Polybolt
  # The base class of spouts and bolts. Its variables start with `@polybolt` and it has no `initialize`, so a subclass
  # can define its own without a conflict and without calling `super`.
  class Component
    # Hook: runs once, before any other hook.
    def prepare(conf, context); end

    # Hook: runs once, when the task is shut down.
    def close; end

    # Answers the host's requests until the host closes this process's input.
    def run
      if Stdio.pipes.first.tty?
        abort "#{$PROGRAM_NAME} is a polybolt component. Name it under `run:` in a topology file, " \
              "and start that with `polybolt run FILE`."
      end
      driver = polybolt_negotiate or return
      polybolt_attach(driver)
      driver.run
    end

    # Returns this task's state, which is a map that the host saves. The map has the methods of a Hash.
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

    # Returns only the class name. Ruby calls `inspect` on the receiver of every NameError, and the default `inspect`
    # would read the whole state.
    def inspect = "#<#{self.class}>"

    private

    # Returns :spout or :bolt, in the overrides of Spout and Bolt. The drivers call this so that they need not depend on
    # those two classes.
    def polybolt_role = raise(Error, "#{self.class} must inherit from Polybolt::Spout or Polybolt::Bolt")

    # Does the handshake, and returns the driver, or nil if the host has gone. The handshake loads most of the adapter
    # and its codecs. Loading leaves little garbage, so the garbage collector is off meanwhile to make the start faster.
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
