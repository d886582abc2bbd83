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
          TimerService.new(@component, state_store, @accepted)
        end
      end

      private

      def serve_state(request)
        case request["command"]
        when "checkpoint" then guarded { checkpoint } if @uses_state && @state_store
        when "timers" then firing { |fired| @timer_service.fire_by_wall_clock(&fired) }
        when "watermark" then move_watermark(request["time"], request["reset"] && @accepted.event_time?)
        end
      end

      def move_watermark(time, reset) = firing { |fired| @timer_service.fire_by_watermark(time, reset, &fired) }

      def checkpoint
        @channel.measure(:codec) do
          state_store.save.each { |message| tell(message) }
          state_store.release
        end
      end

      def restored(changed)
        @timer_service&.restored(changed)
        @open_windows&.restored(changed)
      end

      def prepare_time
        check_saved_timers_and_windows if @state_store
        timer_service.prepared if @traits.timed? || @state_store&.entries?(:timers)
        @open_windows = @component.__send__(:polybolt_open_windows, timer_service) if @traits.windows?
      end

      # Raises if the saved state has timers or windows that the bolt's current code cannot handle.
      def check_saved_timers_and_windows
        if %i[windows slices].any? { |table| state_store.entries?(table) } && !@traits.windows?
          raise Error, "the saved state has open windows, but #{@component.class} is not a WindowBolt; " \
                       "change the bolt back, or run with --fresh to start over"
        end
        return if @traits.defines?(:on_timer) || !state_store.entries?(:timers)

        raise Error, "the saved state has timers, but #{@component.class} does not define on_timer; " \
                     "define it, even if it does nothing, or run with --fresh to start over"
      end

      def finish_time = firing { |fired| @timer_service.fire_at_end(@open_windows, &fired) }

      # Runs a block that fires timers or closes windows. The block must call its argument after each timer or window,
      # so that their emits are kept even if a later one raises. Returns the traceback if the block raised, and
      # otherwise nil.
      def firing
        return unless @timer_service

        fired = proc do
          keep_emits
          report_progress
        end
        settle_emits(guarded { yield fired })
      end

      # Returns the object whose `process` gets the tuples: the TimerService on event time, and otherwise the bolt.
      def receiver = @timer_service&.event_time? ? @timer_service : @component

      def sync_for(request, error)
        return super unless @timer_service

        sync = super.merge(@timer_service.end_request)
        @accepted.event_time? && @timer_service.event_time? && !error ? sync.merge(event_time_keys(request)) : sync
      end

      # Returns the keys that the protocol feature `event-time` adds to the `sync` message which answers this request.
      def event_time_keys(request)
        windows = (@open_windows if @open_windows&.clock == :event)
        case request["command"]
        when "prepare"
          { "on_event_time" => { "windows" => !windows.nil?, "late_stream" => !windows&.late_stream.nil?,
                                 "lateness" => @timer_service.lateness } }
        when "tuples" then { "late" => windows&.take_late_count&.nonzero? }.compact
        when "watermark" then { "output_watermark" => windows ? windows.output_watermark : @timer_service.watermark }
        else {}
        end
      end
    end
  end
end
