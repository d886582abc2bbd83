# frozen_string_literal: true

module Polybolt
  # Looks at the hooks that a component defines, to decide how the component must be run.
  class Traits
    def initialize(component)
      @component = component
    end

    def defines?(hook) = @component.respond_to?(hook, true)

    def spout? = @component.__send__(:polybolt_role) == :spout
    def many? = !spout? && defines?(:process_many)
    def windows? = defines?(:polybolt_open_windows)

    # Returns whether the bolt has windows or event time. The adapter then keeps state for the bolt from the start, and
    # has work to do at the end of input.
    def timed? = !spout? && (windows? || defines?(:event_time))

    def check_hooks
      return unless many? && @component.__send__(:polybolt_overrides?, :process)

      raise Error, "#{@component.class} has both process and process_many; keep one"
    end

    # Raises if the bolt has timers or windows. `reason` completes the sentence "X uses timers, which ...".
    def refuse_time(reason)
      return unless timed? || defines?(:on_timer)

      raise Error, "#{@component.class} uses #{windows? ? "windows" : "timers"}, which #{reason}"
    end
  end
end
