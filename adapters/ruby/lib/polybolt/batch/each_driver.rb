# frozen_string_literal: true

require_relative "alarm"
require_relative "bolt_driver"

module Polybolt
  module Batch
    # Calls `process` for one input after another, and acks the inputs as one range of ids.
    class EachDriver < BoltDriver
      def initialize(...)
        super
        @alarm = Alarm.new { @slow = true }
        @slow = false
        # `@unsettled` is the id of the first input that is neither acked nor failed yet.
        @unsettled = 1
      end

      def ack(tup)
        id = tup.id
        return settle_held(id) { @outbox.ack(id, 1) } unless @auto_ack

        id == @current && own_thread? ? settle_by_hand { ack_below(id + 1) } : settle_earlier("ack", tup)
      end

      def fail(tup)
        id = tup.id
        return settle_held(id) { @outbox.fail([id, 1], nil) } unless @auto_ack

        excluded = @lock.synchronize { exclude_from_ack(id) && @outbox.fail([id, 1], nil) }
        settle_earlier("fail", tup) unless excluded
      end

      private

      def process_all(flat, count, input_batch)
        @unsettled = input_batch.id_at(0)
        watch_clock if count > 1
        process_each(flat, input_batch, @unsettled + count)
        @current += 1
      ensure
        # Acks the inputs before `@current`. If the bolt called `exit`, `@current` is the input that it was processing,
        # so that input is not acked.
        @lock.synchronize { ack_below(@current) } if @current
        @current = nil
      end

      # Calls `process` for each input whose id is below `stop`. This is one long method because each further method
      # call in the loop would add a tenth to its time.
      def process_each(flat, input_batch, stop) # rubocop:disable Metrics/MethodLength
        bolt = receiver
        stride = input_batch.stride
        emit_buffer = @emit_buffer
        staged = @outbox.staged
        id = @unsettled
        offset = 0
        while id < stop
          @current = id
          begin
            bolt.process(Tuple.new(flat, offset, input_batch))
            emit_buffer.seal(@auto_anchor ? id : UNTRACKED) if emit_buffer.unsealed != 0
            keep_emits unless staged.empty?
          rescue Recoverable => e
            e.is_a?(Rejection) ? reject(e) : fail_current(e, input_batch)
          end
          offset += stride
          id += 1
          report_progress_below(id) if @slow && id < stop
        end
      end

      def reject(rejection)
        drop_emits
        @lock.synchronize { @outbox.reject(@current, rejection.reason, rejection.time) if exclude_from_ack(@current) }
      end

      def fail_current(error, input_batch)
        drop_emits
        @lock.synchronize do
          open = exclude_from_ack(@current)
          return @outbox.fail([@current, 1], Report.traceback(error)) if open && @auto_fail

          input_batch.left_open << @current if open
        end
        report_error(error)
      end

      def watch_clock
        @slow = false
        @alarm.set
      end

      def report_progress_below(id)
        return if @channel.silent_seconds < PROGRESS_SECONDS

        @lock.synchronize { ack_below(id) }
        report_progress
      end

      def settle_held(id)
        settle_by_hand do
          @unsettled = id + 1 if id == @current
          yield
        end
      end

      def ack_below(id)
        return if id <= @unsettled

        @outbox.ack(@unsettled, id - @unsettled) if @auto_ack
        @unsettled = id
      end

      # Leaves an input out of the automatic acks. Returns false if the input is already acked or failed.
      def exclude_from_ack(id)
        return false if id < @unsettled

        ack_below(id)
        @unsettled = id + 1
        true
      end
    end
  end
end
