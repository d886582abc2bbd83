# frozen_string_literal: true

require_relative "../tuples"
require_relative "driver"

module Polybolt
  module Classic
    # Runs a bolt on Storm's protocol. Storm ends the whole worker if a bolt acks, fails or anchors to a tuple that is
    # already settled. To prevent that, this class tracks the unsettled ids, and ignores an ack, fail or anchor of any
    # other tuple.
    class BoltDriver < Driver
      def initialize(...)
        super
        @open = {}
        @staged = []
        @default_anchors = []
        @warned = false
      end

      def emit_buffer = nil

      def emit(emit, ids)
        anchors = (ids || (own_thread? ? @default_anchors : [])).select { |id| open?(id) }
        message = emit_message(emit, "anchors" => anchors)
        if own_thread? && !emit.ask
          @lock.synchronize { @staged << message }
          return
        end
        send_gathered if own_thread?
        send_alone(emit, message)
      end

      def ack(tup)
        settle("ack", tup.id) if @auto_ack || open?(tup.id)
      end

      def fail(tup)
        settle("fail", tup.id) if open?(tup.id)
      end

      private

      def start
        super
        @auto_ack = @component.auto_ack
        @auto_anchor = @component.auto_anchor
        @auto_fail = @component.auto_fail
        @many = @traits.many?
        send_gathered
      end

      def check_traits
        @traits.check_hooks
        @traits.refuse_time(NO_DURABLE_STATE)
        log("`finish` will not run: Storm's protocol has no end of input", :warn) if @traits.defines?(:finish)
      end

      def answer(message)
        return tell(SYNC) if message["stream"] == "__heartbeat" && message["task"] == -1

        id = message["id"]
        @open[id] = true
        @default_anchors = @auto_anchor ? [id] : []
        message["stream"] == "__tick" ? tick(id) : process(id, message)
        @default_anchors = []
        send_gathered
      end

      def tick(id)
        error = run_hook(:process_tick)
        report_error(error) if error
        settle(error ? "fail" : "ack", id)
      end

      def process(id, message)
        values = message["tuple"]
        input_batch = InputBatch.new(source_of(message), message["task"], id, values.size)
        tuples = Tuples.new(IndifferentHash.wrap(Escape.resolve(values)), 1, input_batch)
        @many ? @component.process_many(tuples) : @component.process(tuples[0])
        settle("ack", id) if @auto_ack
      rescue Recoverable => e
        drop_emits
        report_error(e)
        settle("fail", id) if @auto_fail
      end

      def run_hook(...)
        super.tap { |error| drop_emits if error }
      end

      def drop_emits
        @lock.synchronize { @staged.clear }
      end

      def open?(id)
        return true if @open.key?(id)

        log("ignoring an ack, a fail or an anchor of a tuple that was already acked or failed", :warn) unless @warned
        @warned = true
        false
      end

      def settle(command, id)
        send_gathered({ "command" => command, "id" => id }) if @open.delete(id)
      end

      def send_gathered(*last)
        @lock.synchronize do
          messages = @staged.shift(@staged.size) + last
          @channel.write(messages.map { |message| @channel.codec.encode(message) }) unless messages.empty?
        end
      end
    end
  end
end
