# frozen_string_literal: true

require_relative "../driver"
require_relative "heap_growth"
require_relative "id_ranges"
require_relative "emit_message"

module Polybolt
  module Batch
    # Runs a component on the batch protocol, and answers each request with one `sync`. A subclass defines
    # `gathered_frames` and `serve(request)`. If a hook raised, `serve` returns its traceback.
    class Driver < Polybolt::Driver
      def initialize(component, channel, conf, context, accepted)
        super(component, channel, conf, context)
        @accepted = accepted
        @uses_state = false
        @state_store = nil
        @set_in_prepare = []
      end

      # Keeps SIGTERM from ending this process, because the host needs its tasks alive to finish the tuples in flight
      # when it shuts down. A process that the component has forked still ends on SIGTERM as usual.
      def catch_sigterm
        pid = Process.pid
        Signal.trap("TERM") { Process.pid == pid ? on_sigterm : raise(SignalException, "TERM") }
      end

      def claim_state
        use_state
        @accepted.durable? ? state_store.state : super
      end

      def answer(request)
        error = request["command"] == "restore" ? restore(request) : @channel.measure(:user) { serve(request) }
        send_gathered(sync_for(request, error))
      rescue SystemExit
        exiting
        raise
      end

      private

      def on_sigterm; end

      def exiting = send_gathered

      def sync_for(_request, error)
        stateful = (true if @uses_state && !@accepted.durable?)
        { "command" => "sync", "error" => error, "stateful" => stateful, "profile" => @channel.profile&.totals }.compact
      end

      def state_store
        @state_store ||= begin
          require_relative "../state/state_store"
          State::StateStore.new(@component)
        end
      end

      def use_state
        return if @uses_state

        @uses_state = true
        tell({ "command" => "state" }) if @accepted.durable?
      end

      def restore(request)
        entries = request["entries"] || []
        guarded { restored(@channel.measure(:codec) { state_store.restore(entries, @set_in_prepare) }) }
      end

      def restored(_changed); end

      def prepare
        error = run_hook(:prepare, @conf, @context)
        @set_in_prepare = @component.instance_variables.select { |name| @component.instance_variable_get(name) }
        @state_store&.prepared
        error
      end

      # Sends the emits, acks and fails that have been gathered, and then the message `last` if there is one.
      def send_gathered(last = nil)
        @lock.synchronize do
          frames = gathered_frames
          frames << @channel.encode(last) if last
          @channel.write(frames) unless frames.empty?
        end
      end

      # Sends one tuple at once, in a message of its own. Returns the receiving tasks' ids if the emit asked for them.
      def send_alone(emit, message)
        message.ask = emit.ask && !emit.task
        frames = message.frames(@channel)
        return task_ids(emit) { @channel.write(frames) } if emit.ask

        @channel.write(frames)
        nil
      end
    end
  end
end
