# frozen_string_literal: true

require_relative "../spout_status"
require_relative "driver"
require_relative "emit_buffer"
require_relative "spout_outbox"
require_relative "wait"

module Polybolt
  module Batch
    # Runs a spout on the batch protocol. Its emits are gathered while one `next` request is served, and they are kept
    # even if a hook raises.
    #
    # If the spout uses state, its emits are sent only when the state records exactly the tuples emitted so far, for
    # example between calls of `next_tuple`. The changes to the state are sent directly after them.
    class SpoutDriver < Driver
      NEXT_SECONDS = 0.01
      MAX_GATHERED = 4096
      MAX_UNSAVED = 1_000_000

      def initialize(...)
        super
        @status = SpoutStatus.new(@component)
        @outbox = SpoutOutbox.new
        @emitted = @emitted_before = 0
        @in_next = @saving = false
        @emit_buffer = EmitBuffer.new(@outputs, @channel.codec)
        @wait = Wait.new(@channel)
      end

      # Tries to add a tuple that was emitted with no options to the EmitBuffer. Returns whether the buffer took it.
      def push(row)
        check_unsaved if @saving
        return false unless @emit_buffer.push(row)

        @emitted += 1
        send_if_due(@emit_buffer.unsealed) unless @saving
        true
      end

      def emit(emit, id, tracked)
        # The EmitBuffer is sent before the outbox, where this tuple goes. The buffer is closed here so that later
        # tuples on the default stream cannot overtake this one.
        @emit_buffer.close if emit.stream == DEFAULT_STREAM && own_thread?
        replay = replay_mode(id, tracked)
        id = nil unless tracked && @status.listens?(id)
        return emit_saved(emit, replay, id) if @saving
        return emit_now(emit, replay, id) if emit.ask || @wait.active? || !own_thread?

        @emitted += 1
        send_if_due(@lock.synchronize { @outbox.add(emit, replay, id) })
        nil
      end

      def claim_state
        super.tap { @saving = @accepted.durable? }
      end

      # Answers a request, and then frees the unpacked copies of state values. `waiting` also saves state but does not
      # free them, because the running call of `next_tuple` may still refer to them.
      def answer(request)
        super
        @lock.synchronize { state_store.release } if @saving
      end

      def done = @status.done

      def waiting(&block)
        return yield if @wait.active? || !@in_next || !own_thread?

        @emit_buffer.close
        send_gathered
        @channel.measure(:waiting) { @wait.around(&block) }.tap { open_emit_buffer }
      end

      private

      def serve(request)
        case (command = request["command"])
        when "next" then serve_next(request["count"])
        when "ack", "fail" then tell_outcomes(command, request["ids"])
        when "prepare" then prepare
        when "activate", "deactivate" then run_hook(command)
        end
      end

      def sync_for(request, error)
        request["command"] == "next" && @status.exhausted? ? super.merge("done" => true) : super
      end

      # Sends the gathered emits when the spout exits, unless its state is saved. In the middle of a call, that state
      # may not match the emits.
      def exiting = (super unless @saving)

      def serve_next(count)
        @in_next = true
        open_emit_buffer
        guarded { ask_for_tuples(@emitted + count, Process.clock_gettime(Process::CLOCK_MONOTONIC) + NEXT_SECONDS) }
      rescue Wait::Abandoned
        nil
      ensure
        @in_next = false
        @emit_buffer.close
      end

      def open_emit_buffer = (@emit_buffer.open if @outbox.empty?)

      # Sends the gathered emits if there are many, or if nothing has been sent for a while. They cannot wait for the
      # end of the `next_tuple` call, because that call may never return.
      def send_if_due(gathered)
        send_gathered if gathered >= MAX_GATHERED || @channel.silent_seconds > NEXT_SECONDS
      end

      def ask_for_tuples(goal, deadline)
        until @status.exhausted?
          before = @emitted_before = @emitted
          @component.__send__(:next_tuple)
          @status.emitted_nothing if @emitted == before
          return if @emitted == before || @emitted >= goal || Process.clock_gettime(Process::CLOCK_MONOTONIC) > deadline
        end
      end

      # Calls the spout's hook `ack` or `fail` for each id, and goes on if a call raises. Returns the traceback of the
      # first call that raised, or nil.
      def tell_outcomes(hook, ranges)
        @status.reopen if hook == "fail"
        first_error = nil
        IdRanges.each_id(ranges) do |number|
          id = @outbox.claim_id(number)
          error = attempt(hook, id) unless id.nil?
          first_error ||= error
        end
        first_error
      end

      def on_sigterm = @wait.abandon

      def replay_mode(id, tracked)
        return "none" unless tracked

        @status.replays?(id) ? "spout" : "host"
      end

      def emit_saved(emit, replay, id)
        raise Error, "a spout that uses `state` cannot have need_task_ids, as its emits wait for the state" if emit.ask

        check_unsaved
        Thread.handle_interrupt(Wait::Abandoned => :never) { @lock.synchronize { @outbox.add(emit, replay, id) } }
        own_thread? ? @emitted += 1 : @wait.while_active { send_gathered }
        nil
      end

      def check_unsaved
        return if !@in_next || @emitted - @emitted_before < MAX_UNSAVED

        raise Error, "a spout that uses `state` may emit #{MAX_UNSAVED} tuples in one call; return now and then"
      end

      def emit_now(emit, replay, id)
        Thread.handle_interrupt(Wait::Abandoned => :never) do
          @emitted += 1 if own_thread?
          send_gathered
          send_alone(emit, @lock.synchronize { @outbox.alone(emit, replay, id) })
        end
      end

      def gathered_frames
        messages = own_thread? ? @emit_buffer.take_roots : []
        frames = (messages + @outbox.take).flat_map { |message| message.frames(@channel) }
        @saving ? frames + state_frames(frames.any?) : frames
      end

      def state_frames(after_emits)
        messages = @channel.measure(:codec) { state_store.save }
        after_emits || messages.first["entries"].any? ? messages.map { |message| @channel.encode(message) } : []
      rescue Error => e
        # The state cannot be saved, so the process must end. If it went on, it would send tuples whose position is not
        # saved.
        report_error(e)
        abort(e.message)
      end
    end
  end
end
