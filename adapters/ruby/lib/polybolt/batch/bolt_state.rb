# frozen_string_literal: true

module Polybolt
  module Batch
    # The part of a bolt's driver that serves checkpoints, timers and windows.
    module BoltState
      # Returns the bolt's TimerService. Timers are saved with the state, so this call counts as a use of state.
      def timer_service
        return super unless @accepted.durable?

        use_state
        @timer_service ||= begin
          require_relative "../time/timer_service"
          TimerService.new(@component, state_store, @accepted.clock)
        end
      end

      private

      def serve_state(request)
        case request["command"]
        when "checkpoint" then guarded { checkpoint } if @uses_state && @state_store
        when "timers" then firing { |fired| @timer_service.fire_by_wall_clock(&fired) }
        when "watermark" then firing { |fired| @timer_service.fire_by_watermark(request["time"], &fired) }
        end
      end

      def checkpoint
        @channel.measure(:codec) do
          state_store.save.each { |message| tell(message) }
          state_store.release
        end
      end

      def restored(changed) = @timer_service&.restored(changed)

      def prepare_time
        check_saved_timers_and_windows if @state_store
        timer_service.prepared if @traits.timed? || @state_store&.entries?(:timers)
        @open_windows = @component.__send__(:polybolt_open_windows, timer_service) if @traits.windows?
      end

      # Refuses a bolt whose new code cannot handle the timers or windows that its old code saved.
      def check_saved_timers_and_windows
        if state_store.entries?(:windows) && !@traits.windows?
          raise Error, "the saved state has open windows, but #{@component.class} is not a WindowBolt; " \
                       "change the bolt back, or run with --fresh to start over"
        end
        return if @traits.defines?(:on_timer) || !state_store.entries?(:timers)

        raise Error, "the saved state has timers, but #{@component.class} does not define on_timer; " \
                     "define it, even if it does nothing, or run with --fresh to start over"
      end

      def finish_time = firing { |fired| @timer_service.fire_at_end(@open_windows, &fired) }

      # Runs a block that fires timers or closes windows. The block must call its argument after each timer or window,
      # so that their emits are kept even if a later one raises.
      def firing
        return unless @timer_service

        fired = proc do
          keep_emits
          report_progress
        end
        settle_emits(guarded { yield fired })
      end

      # Returns the object whose `process` or `process_many` gets the tuples.
      def receiver = @timer_service&.event_time? ? @timer_service : @component

      def sync_for(request, error)
        @timer_service ? super.merge(@timer_service.end_request) : super
      end
    end
  end
end
