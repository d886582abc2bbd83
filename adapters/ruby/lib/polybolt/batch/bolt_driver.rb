# frozen_string_literal: true

require_relative "bolt_state"
require_relative "driver"
require_relative "emit_buffer"
require_relative "outbox"

module Polybolt
  module Batch
    # Runs a bolt on the batch protocol. With automatic acking, emits that have no options go into the EmitBuffer. A
    # bolt that acks by hand may do so from any thread, so all that it sends goes through the Outbox, under the lock.
    #
    # A subclass defines `process_all(flat, count, input_batch)`, `ack(tup)` and `fail(tup)`.
    class BoltDriver < Driver
      include BoltState

      PROGRESS_SECONDS = 0.1
      UNTRACKED = [].freeze

      attr_reader :emit_buffer

      def initialize(...)
        super
        @emit_buffer = EmitBuffer.new(@outputs, @channel.codec)
        @outbox = Outbox.new
        @timer_service = @open_windows = nil
        # `@current` is the anchor for the input that `process` or `process_many` is handling. It is nil in other hooks.
        @current = nil
        read_settings
      end

      def emit(emit, ids)
        anchor = ids ? explicit_anchor(ids) : (default_anchor if own_thread?)
        return emit_now(emit, anchor) if emit.ask || !own_thread?

        # The EmitBuffer is sent before the Outbox, where this tuple goes. The buffer is closed here so that later
        # tuples on the default stream cannot overtake this one.
        @emit_buffer.close if emit.stream == DEFAULT_STREAM
        @lock.synchronize { @outbox.stage(emit, anchor) }
        nil
      end

      private

      def serve(request)
        @emit_buffer.open if @auto_ack
        case request["command"]
        when "tuples" then deliver(request)
        when "prepare" then prepare
        when "tick" then run_hook(:process_tick)
        when "flush" then run_optional(:flush)
        when "finish" then finish_time || run_optional(:finish)
        else serve_state(request)
        end
      end

      def prepare
        @emit_buffer.close
        error = guarded { check_traits } || super || guarded { prepare_time }
        read_settings
        error
      end

      def check_traits
        @traits.check_hooks
        @traits.refuse_time(NO_DURABLE_STATE) unless @accepted.durable?
      end

      def read_settings
        @auto_ack = @component.auto_ack
        @auto_anchor = @component.auto_anchor
        @auto_fail = @component.auto_fail
      end

      def run_optional(hook) = (run_hook(hook) if @traits.defines?(hook))

      def run_hook(...) = settle_emits(super)

      def settle_emits(error)
        error ? drop_emits : keep_emits
        error
      end

      def deliver(request)
        first, count, flat = request.values_at("id", "count", "values")
        return if count.zero?

        @timer_service&.max_time = request["max_time"] if @accepted.event_time?
        HeapGrowth.grow_for(count)
        process_all(flat, count, InputBatch.new(source_of(request), request["task"], first, flat.size / count))
        nil
      end

      def report_progress
        return if @channel.silent_seconds < PROGRESS_SECONDS

        @lock.synchronize do
          frames = gathered_frames
          frames.empty? ? tell({ "command" => "progress" }) : @channel.write(frames)
        end
      end

      def default_anchor
        @current && (@auto_anchor ? @current : UNTRACKED)
      end

      def explicit_anchor(ids)
        ids.size == 1 ? ids.first : IdRanges.from(ids)
      end

      def emit_now(emit, anchor)
        keep_emits if own_thread?
        send_gathered if own_thread?
        send_alone(emit, EmitMessage.for(emit).add_anchored(emit.row, anchor))
      end

      def keep_emits
        @emit_buffer.seal(default_anchor)
        @lock.synchronize { @outbox.keep }
      end

      def drop_emits
        @emit_buffer.drop
        @lock.synchronize { @outbox.drop }
      end

      # Runs the block, which records an ack or fail that the bolt made by hand. The emits made before that ack or fail
      # are kept even if the hook raises later, because the host will not send that input again.
      def settle_by_hand
        @emit_buffer.seal(default_anchor) if own_thread?
        @lock.synchronize do
          @outbox.keep
          yield
        end
        send_gathered unless own_thread? || @auto_ack
      end

      # Acks or fails a tuple that an earlier `process` call received, when `auto_ack` is on. That tuple is still
      # unsettled only if the call raised while `auto_fail` was off. An ack is sent only in that case, and a fail
      # always.
      def settle_earlier(command, tup)
        open = tup.input_batch.left_open.delete(tup.id)
        tell({ "command" => command, "ids" => [tup.id, 1] }) if open || command == "fail"
      end

      def gathered_frames
        @emit_buffer.take.flat_map { |message| message.frames(@channel) } + @outbox.take(@channel)
      end
    end
  end
end
