# frozen_string_literal: true

require_relative "../spout_status"
require_relative "driver"

module Polybolt
  module Classic
    # Runs a spout on Storm's protocol. Storm never replays a failed tuple, so this driver replays it, unless the spout
    # does so itself.
    class SpoutDriver < Driver
      # A tracked tuple that is neither acked nor failed yet. `id` is the id that the spout gave it.
      Pending = Struct.new(:message, :id, :tries)

      MAX_TRIES = 3
      KEEP_ALIVE_SECONDS = 5

      def initialize(...)
        super
        @status = SpoutStatus.new(@component)
        @pending = {}
        @last_number = 0
        @emitted = false
      end

      # Returns false, which makes the spout send the tuple through `emit`. This driver has no buffer for emits.
      def push(_row) = false

      def emit(emit, id, tracked)
        @emitted = true if own_thread?
        number = @lock.synchronize { (@last_number += 1).to_s } if tracked
        message = emit_message(emit, "id" => number)
        @pending[number] = Pending.new(message, id, 1) if tracked
        send_alone(emit, message)
      end

      def done = @status.done

      # Runs the block, and returns its value. Storm's protocol has no `waiting` message, so a thread sends a log
      # message every few seconds meanwhile, which shows Storm that the task is alive.
      def waiting
        keep_alive = Thread.new { log("waiting on the source", :trace) while sleep(KEEP_ALIVE_SECONDS) }
        yield
      ensure
        keep_alive&.kill
      end

      private

      def answer(request)
        error = serve(request)
        report_error(error) if error
        tell(SYNC)
      end

      def serve(request)
        case (command = request["command"])
        when "next" then serve_next
        when "ack" then @pending.delete(request["id"])&.then { |tuple| acked(tuple) }
        when "fail" then @pending.delete(request["id"])&.then { |tuple| failed(tuple) }
        when "activate", "deactivate" then run_hook(command)
        end
      end

      def serve_next
        return if @status.exhausted?

        @emitted = false
        run_hook(:next_tuple).tap { |error| @status.emitted_nothing unless error || @emitted }
      end

      def acked(tuple)
        run_hook(:ack, tuple.id) if @status.listens?(tuple.id)
      end

      def failed(tuple)
        if @status.replays?(tuple.id)
          @status.reopen
          run_hook(:fail, tuple.id)
        elsif tuple.tries != @conf.fetch("polybolt.attempts", MAX_TRIES)
          replay(tuple)
        else
          "gave up on a tuple that failed #{tuple.tries} times: #{tuple.message["tuple"].inspect}"
        end
      end

      def replay(tuple)
        tuple.tries += 1
        @pending[tuple.message["id"]] = tuple
        tell(tuple.message.merge("need_task_ids" => false))
      end

      # This driver sends each emit at once, so there is nothing left to send.
      def send_gathered; end
    end
  end
end
