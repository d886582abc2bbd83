# frozen_string_literal: true

require_relative "../driver"

module Polybolt
  module Classic
    # The base class of the spout and bolt drivers for Storm's multilang protocol.
    class Driver < Polybolt::Driver
      SYNC = { "command" => "sync" }.freeze

      def run
        super
      rescue SignalException
        # Storm ends a task with a signal, so the `close` hook runs here.
        close&.then { |error| abort(error) }
        raise
      end

      # Sends a metric, unless the setting `polybolt.metrics` is false. That setting exists because Storm ends the
      # worker if it gets a metric that its Java side has not registered.
      def report_metric(name, value)
        super unless @conf["polybolt.metrics"] == false
      end

      def claim_state
        return super unless @conf["polybolt.state"] == false

        raise Error, "this host cannot save `state`; keep the data in a database, or set polybolt.state to true in " \
                     "the component's config if it may be lost"
      end

      private

      def start
        error = guarded { check_traits } || run_hook(:prepare, @conf, @context)
        return unless error

        report_error(error)
        abort(error)
      end

      def check_traits; end

      def emit_message(emit, extra)
        message = { "command" => "emit", "stream" => emit.stream, "task" => emit.task, "tuple" => emit.row }
        message.merge(extra, "need_task_ids" => emit.ask && !emit.task ? true : false).compact
      end

      # Sends the message of an emit at once. Returns the receiving tasks' ids if the emit asked for them.
      def send_alone(emit, message)
        emit.ask ? task_ids(emit) { tell(message) } : tell(message)
      end
    end
  end
end
