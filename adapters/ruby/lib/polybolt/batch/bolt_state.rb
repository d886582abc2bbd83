# frozen_string_literal: true

module Polybolt
  module Batch
    # The part of a bolt's driver that serves checkpoints, timers and windows.
    module BoltState
      # The bolt's timers. Asking for them counts as using state.
      def timer_service
        return super unless @terms.durable?

        use_state
        @timer_service ||= begin
          require_relative "../time/timer_service"
          TimerService.new(@component, vault, @terms.clock)
        end
      end

      private

      def serve_state(request)
        case request["command"]
        when "checkpoint" then guarded { checkpoint } if @uses_state && @vault
        when "timers" then firing { |fired| @timer_service.fire_by_wall_clock(&fired) }
        when "watermark" then firing { |fired| @timer_service.fire_by_watermark(request["time"], &fired) }
        end
      end

      def checkpoint
        @wire.measure(:codec) do
          vault.save.each { |message| tell(message) }
          vault.release
        end
      end

      def restored(changed) = @timer_service&.restored(changed)

      def prepare_time
        check_saved_timers_and_windows if @vault
        timer_service.prepared if @traits.timed? || @vault&.entries?(:timers)
        @open_windows = @component.__send__(:polybolt_open_windows, timer_service) if @traits.windows?
      end

      # Refuses a bolt whose new code cannot handle the timers or windows that its old code saved.
      def check_saved_timers_and_windows
        if vault.entries?(:windows) && !@traits.windows?
          raise Error, "the saved state has open windows, but #{@component.class} is not a WindowBolt; " \
                       "change the bolt back, or run with --fresh to start over"
        end
        return if @traits.defines?(:on_timer) || !vault.entries?(:timers)

        raise Error, "the saved state has timers, but #{@component.class} does not define on_timer; " \
                     "define it, even if it does nothing, or run with --fresh to start over"
      end

      def finish_time = firing { |fired| @timer_service.fire_at_end(@open_windows, &fired) }

      # The block fires timers or closes windows. It must call its argument after each, so that the emits are kept.
      def firing
        return unless @timer_service

        fired = proc do
          keep_emits
          report_progress
        end
        settle_emits(guarded { yield fired })
      end

      # The object whose `process` or `process_many` is called with the tuples.
      def receiver = @timer_service&.event_time? ? @timer_service : @component

      def sync_for(request, error)
        @timer_service ? super.merge(@timer_service.end_request) : super
      end
    end
  end
end
