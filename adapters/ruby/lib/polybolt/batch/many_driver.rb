# frozen_string_literal: true

require_relative "../tuples"
require_relative "bolt_driver"

module Polybolt
  module Batch
    # Calls `process_many` once for each request. The emits are anchored to all inputs of the call, and if the call
    # raises, those inputs fail together.
    class ManyDriver < BoltDriver
      def initialize(...)
        super
        # `@ids` holds the ids of the running call's inputs. `@settled` holds those that the bolt has settled by hand.
        @ids = 0...0
        @settled = {}
      end

      def ack(tup)
        return settle_earlier("ack", tup) if @auto_ack && !@ids.cover?(tup.id)

        settle_by_hand { @outbox.ack(tup.id, 1) if first_outcome?(tup.id) }
      end

      def fail(tup)
        return settle_earlier("fail", tup) if @auto_ack && !@ids.cover?(tup.id)

        record = -> { @outbox.fail([tup.id, 1], nil) if first_outcome?(tup.id) }
        @auto_ack ? @lock.synchronize(&record) : settle_by_hand(&record)
      end

      private

      def first_outcome?(id)
        return true unless @ids.cover?(id)

        !@settled.key?(id) && (@settled[id] = true)
      end

      def process_all(flat, count, input_batch)
        first = input_batch.id_at(0)
        @ids = first...(first + count)
        @current = [first, count]
        error = settle_emits(guarded { process_batch(Tuples.new(flat, count, input_batch)) })
        @lock.synchronize { conclude(error, input_batch) }
      ensure
        @current = nil
        @ids = 0...0
        @settled.clear
      end

      def process_batch(tuples)
        if @timer_service&.event_time?
          @timer_service.observe_many(tuples) { |tup, time| reject_future(tup.id, time) }
          tuples = without_rejected(tuples) unless @settled.empty?
        end
        @component.process_many(tuples) if tuples.size.positive?
      end

      def reject_future(id, time)
        @lock.synchronize { @outbox.reject(id, "future", time) if first_outcome?(id) }
      end

      def without_rejected(tuples)
        kept = tuples.reject { |tup| @settled.key?(tup.id) }
        @current = IdRanges.from(kept.map(&:id))
        SelectedTuples.new(kept, tuples.first.input_batch)
      end

      def conclude(error, input_batch)
        open = @settled.empty? ? @current : IdRanges.from(@ids.to_a - @settled.keys)
        if !error
          open.each_slice(2) { |first, count| @outbox.ack(first, count) } if @auto_ack
        elsif @auto_fail && !open.empty?
          @outbox.fail(open, error)
        else
          IdRanges.each_id(open) { |id| input_batch.left_open << id }
          report_error(error)
        end
      end
    end
  end
end
