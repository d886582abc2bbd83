# frozen_string_literal: true

require_relative "bolt_state"
require_relative "driver"
require_relative "lane"
require_relative "outbox"

module Polybolt
  module Batch
    # Runs a bolt. With automatic acking its plain emits take the lane. A bolt that acks by hand may do so from any
    # thread, so all that it sends goes through the outbox, under the lock.
    #
    # A subclass defines `process_all(flat, count, delivery)`, `ack(tup)` and `fail(tup)`.
    class BoltDriver < Driver
      include BoltState

      PROGRESS_SECONDS = 0.1
      UNTRACKED = [].freeze

      attr_reader :lane

      def initialize(...)
        super
        @lane = Lane.new(@outputs, @wire.framing)
        @outbox = Outbox.new
        @timer_service = @open_windows = nil
        # The anchor of what is in `process` or `process_many`, if anything.
        @current = nil
        read_settings
      end

      def emit(emit, ids)
        anchor = ids ? explicit_anchor(ids) : (default_anchor if own_thread?)
        return emit_now(emit, anchor) if emit.ask || !own_thread?

        # The lane is sent first, so later tuples of its stream must not enter it.
        @lane.close if emit.stream == DEFAULT_STREAM
        @lock.synchronize { @outbox.stage(emit, anchor) }
        nil
      end

      private

      def serve(request)
        @lane.open if @auto_ack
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
        @lane.close
        error = guarded { check_traits } || super || guarded { prepare_time }
        read_settings
        error
      end

      def check_traits
        @traits.check_hooks
        @traits.refuse_time(NO_DURABLE_STATE) unless @terms.durable?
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

        Headroom.make_for(count)
        process_all(flat, count, Delivery.new(source_of(request), request["task"], first, flat.size / count))
        nil
      end

      def report_progress
        return if @wire.silent_seconds < PROGRESS_SECONDS

        @lock.synchronize do
          frames = gathered_frames
          frames.empty? ? tell({ "command" => "progress" }) : @wire.write(frames)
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
        send_alone(emit, Parcel.for(emit).add_anchored(emit.row, anchor))
      end

      def keep_emits
        @lane.seal(default_anchor)
        @lock.synchronize { @outbox.keep }
      end

      def drop_emits
        @lane.drop
        @lock.synchronize { @outbox.drop }
      end

      # What was emitted before an outcome is kept whatever happens next, since the input will not come again.
      def settle_by_hand
        @lane.seal(default_anchor) if own_thread?
        @lock.synchronize do
          @outbox.keep
          yield
        end
        send_gathered unless own_thread? || @auto_ack
      end

      # Under automatic acking, an input of an earlier call is open only if `auto_fail` left it so.
      def settle_earlier(command, tup)
        open = tup.delivery.left_open.delete(tup.id)
        tell({ "command" => command, "ids" => [tup.id, 1] }) if open || command == "fail"
      end

      def gathered_frames
        @lane.take.flat_map { |parcel| parcel.frames(@wire) } + @outbox.take(@wire)
      end
    end
  end
end
