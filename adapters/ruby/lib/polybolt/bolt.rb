# frozen_string_literal: true

require_relative "component"
require_relative "tuple"

module Polybolt
  # Takes tuples and may emit others. Define `process`, then call `run`.
  #
  # Define `flush` to settle held tuples when the host asks, and `finish` to act once the input has ended. Define
  # `process_many(batch)` in place of `process` to take many tuples at once. Timers call `on_timer(key, time)`, and run
  # on event time if `event_time(tup)` is defined.
  class Bolt < Component
    # Each of these settings is on by default. To turn one off, set it to false in `prepare` or earlier.
    attr_writer :auto_ack, :auto_anchor, :auto_fail

    # Whether an input is acked when `process` returns.
    def auto_ack = @auto_ack != false

    # Whether an emit in `process` is anchored to the input.
    def auto_anchor = @auto_anchor != false

    # Whether an input fails when `process` raises.
    def auto_fail = @auto_fail != false

    # The number of seconds by which the event times of tuples may be out of order.
    attr_writer :lateness

    def lateness = @lateness || 0

    # Hook: handles one input. If it raises, its emits are dropped and the input fails.
    def process(_tup)
      raise NotImplementedError, "#{self.class} must define process(tup)"
    end

    # Hook: runs at each tick, which the host sends at the interval that `tick` sets in the topology.
    def process_tick; end

    # Sends a tuple, given as an Array or as a Hash by field name.
    # `anchors` is a list of inputs, and empty for an untracked tuple.
    # Returns the ids of the receiving tasks if `need_task_ids` is set.
    def emit(values, stream: nil, anchors: nil, direct_task: nil, need_task_ids: false)
      return if !(stream || anchors || direct_task || need_task_ids) && @polybolt_emit_buffer&.push(values)

      driver = polybolt_driver
      driver.emit(driver.outputs.check(values, stream, direct_task, need_task_ids), anchors && polybolt_ids(anchors))
    end

    # Sends one tuple for each position in the columns, which are Arrays of the same size, one for each field.
    def emit_columns(*columns, stream: nil)
      driver = polybolt_driver
      driver.outputs.check_columns(columns, stream)
      return if !stream && @polybolt_emit_buffer&.push_columns(columns)

      emits = columns.transpose.map { |row| driver.outputs.check(row, stream, nil, false) }
      emits.each { |emit| driver.emit(emit, nil) }
      nil
    end

    # Sets a timer, which calls `on_timer` with this key `at` a time or `after` some seconds. A key has one timer, so
    # setting it again moves the timer.
    def set_timer(key, at: nil, after: nil)
      polybolt_driver.timer_service.set_timer(key, at, after)
      nil
    end

    def cancel_timer(key)
      polybolt_driver.timer_service.cancel_timer(key)
      nil
    end

    def ack(tup)
      polybolt_driver.ack(polybolt_tuple(tup))
      nil
    end

    def fail(tup)
      polybolt_driver.fail(polybolt_tuple(tup))
      nil
    end

    private

    def polybolt_role = :bolt
    def polybolt_overrides?(hook) = Kernel.instance_method(:method).bind_call(self, hook).owner != Bolt

    def polybolt_attach(driver)
      super
      @polybolt_emit_buffer = driver.emit_buffer
    end

    def polybolt_ids(anchors)
      anchors.is_a?(Enumerable) ? anchors.map { |tup| polybolt_tuple(tup).id }.uniq : [polybolt_tuple(anchors).id]
    end

    def polybolt_tuple(tup)
      return tup if tup.is_a?(Tuple)

      raise Error, "ack, fail and anchors take the tuples given to `process`, not #{tup.inspect[0, 200]}"
    end
  end
end
