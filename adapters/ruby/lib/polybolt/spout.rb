# frozen_string_literal: true

require_relative "component"

module Polybolt
  # A source of tuples. Define `next_tuple`, then call `run`.
  class Spout < Component
    # Hook: emits the tuples that are ready, which may be none.
    def next_tuple
      raise NotImplementedError, "#{self.class} must define next_tuple"
    end

    # Hook: the tuple that was emitted with this id is fully processed.
    def ack(id); end

    # Hook: the tuple that was emitted with this id failed. A spout that defines this replays such tuples itself.
    def fail(id); end

    # Hook: runs before the host starts or resumes calling `next_tuple`.
    def activate; end

    # Hook: runs when the host pauses the spout. `next_tuple` is not called again before `activate`.
    def deactivate; end

    # Sends a tuple, given as an Array or as a Hash by field name.
    # `id` is any object, which comes back in `ack` or `fail`.
    # Returns the ids of the receiving tasks if `need_task_ids` is set.
    def emit(values, id: nil, tracked: true, stream: nil, direct_task: nil, need_task_ids: false)
      driver = @polybolt_driver || polybolt_driver
      return if id.nil? && tracked && !(stream || direct_task || need_task_ids) && driver.push(values)

      driver.emit(driver.outputs.check(values, stream, direct_task, need_task_ids), id, tracked)
    end

    # Tells the host that the source has no more tuples.
    def done
      polybolt_driver.done
      nil
    end

    # Runs a block that may wait on the source for any length of time, and returns its value.
    # When the host needs the spout, the block is abandoned along with the rest of this call of `next_tuple`.
    def waiting(&block)
      polybolt_driver.waiting(&block)
    end

    private

    def polybolt_role = :spout
    def polybolt_overrides?(hook) = self.class.instance_method(hook).owner != Spout
  end
end
