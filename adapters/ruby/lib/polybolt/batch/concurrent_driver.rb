# frozen_string_literal: true

require_relative "bolt_driver"
require_relative "thread_pool"

module Polybolt
  module Batch
    # Runs many calls of `process` at once, each on a thread. Each call holds its own emits until it returns.
    class ConcurrentDriver < BoltDriver
      # One running call of `process`. `staged` holds the emits that it has made so far, each with its anchor.
      Call = Struct.new(:tup, :staged, :settled)

      CONFLICT = "cannot be combined with `concurrency`; remove that setting, and use `parallelism`"

      def initialize(...)
        super
        @calls = {}
        @pool = ThreadPool.new(@accepted.concurrency) { |call| perform(call) }
      end

      def claim_state = raise(Error, "`state` #{CONFLICT}")
      def timer_service = raise(Error, "timers #{CONFLICT}")

      def emit(emit, ids)
        call = own_call or return super
        anchor = @auto_anchor ? call.tup.id : UNTRACKED
        anchor = explicit_anchor(ids) if ids
        return emit_asking(call, emit, anchor) if emit.ask

        call.staged << [emit, anchor]
        nil
      end

      def ack(tup) = settle("ack", tup) { @outbox.ack(tup.id, 1) }
      def fail(tup) = settle("fail", tup) { @outbox.fail([tup.id, 1], nil) }

      def close
        @pool.drain
        super
      end

      private

      def own_call = Thread.current.thread_variable_get(:polybolt_call)

      def serve(request)
        return @channel.measure(:waiting) { deliver(request) } if request["command"] == "tuples"
        return if request["command"] == "heartbeat"

        @channel.measure(:waiting) { @pool.drain }
        super.tap { @emit_buffer.close }
      end

      def check_traits
        @traits.refuse_time(CONFLICT)
        raise Error, "process_many #{CONFLICT}" if @traits.many?
      end

      def process_all(flat, count, input_batch)
        count.times do |index|
          call = Call.new(Tuple.new(flat, index * input_batch.stride, input_batch), [], false)
          @lock.synchronize { @calls[call.tup.id] = call }
          @pool.start(call)
        end
      end

      def perform(call)
        Thread.current.thread_variable_set(:polybolt_call, call)
        error = @channel.measure(:user) { guarded { @component.process(call.tup) } }
        @lock.synchronize do
          @calls.delete(call.tup.id)
          error ? reject(call, error) : accept(call)
        end
        send_gathered
        report_progress
      end

      def accept(call)
        keep(call)
        @outbox.ack(call.tup.id, 1) if @auto_ack && !call.settled
      end

      def reject(call, error)
        return @outbox.fail([call.tup.id, 1], error) if @auto_fail && !call.settled

        call.tup.input_batch.left_open << call.tup.id unless call.settled
        report_error(error)
      end

      def keep(call)
        call.staged.shift(call.staged.size).each { |emit, anchor| @outbox.add(emit, anchor) }
      end

      def emit_asking(call, emit, anchor)
        @lock.synchronize { keep(call) }
        send_gathered
        emit_now(emit, anchor)
      end

      # Records an ack or fail that the bolt made by hand. The emits made before that ack or fail are kept even if the
      # `process` call raises later.
      def settle(command, tup)
        keep_emits if own_thread?
        @lock.synchronize do
          call = @calls[tup.id]
          [own_call, call].compact.each { |running| keep(running) }
          next settle_earlier(command, tup) if @auto_ack && !call

          yield unless call&.settled
          call&.settled = true
        end
        send_gathered unless own_thread? || own_call
      end

      # Removes and returns the frames that wait to be sent. Only the main thread may include the EmitBuffer's frames.
      # The main thread fills that buffer only while no call of `process` runs.
      def gathered_frames = own_thread? ? super : @outbox.take(@channel)
    end
  end
end
