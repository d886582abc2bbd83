# frozen_string_literal: true

require_relative "schedule"
require_relative "seconds"
require_relative "time_reader"

module Polybolt
  # Keeps a bolt's timers and its watermark, and fires timers and closes windows in order of time.
  # The methods that fire them yield after each timer or window.
  class TimerService
    # At the end of input, timers may set further timers for this many rounds. Without a limit, a timer that always
    # sets another would keep the run from ending.
    FINAL_ROUNDS = 100

    attr_reader :state_store

    # A tuple whose event time is above this is rejected. It is nil if the request sets no limit.
    attr_writer :max_time

    # `accepted` is the AcceptedOffer, which gives the wall clock, the time zone and the agreed protocol features.
    def initialize(bolt, state_store, accepted)
      @bolt = bolt
      @state_store = state_store
      @accepted = accepted
      @wall_clock = accepted.clock
      @reader = TimeReader.new(accepted.timezone)
      @event_time = bolt.respond_to?(:event_time, true)
      @metadata = state_store.table(:metadata)
      @times = state_store.table(:timers)
      @timers = Schedule.new(@times, due: ->(key) { Seconds.to_micros(@times[key]) }, fire: method(:fire_timer))
      # The schedules of timers, window ends and early results, listed by the clock that they follow. If two entries are
      # due at the same time, the one whose schedule comes first in the list fires first.
      @schedules = { wall: [], event: [] }
      @schedules[clock] << @timers
      # The event time of the tuple or timer that is being handled, and the highest one in the current request.
      @current = @highest = @max_time = nil
    end

    # Returns whether a late or future tuple can be reported to the host as rejected. That needs the protocol feature
    # `event-time`.
    def rejects? = @accepted.event_time?

    def event_time? = @event_time
    def clock = @event_time ? :event : :wall
    def watermark = (@metadata[:time] if @event_time)
    def wall_time = @wall_clock.call

    # Returns the bolt's current time in seconds. On event time that is the time of the tuple or timer being handled, or
    # the watermark in other hooks, such as a tick. For a bolt that is not on event time, it is the wall clock.
    def now = @event_time ? @current || watermark : wall_time

    def prepared
      @lateness = Seconds.duration(@bolt.lateness, "lateness", least: 0)
      # The time zone is loaded here, so that missing zone data stops the start. If that were found only later, every
      # tuple would become a dead letter.
      @reader.zone if @event_time
    end

    def lateness = Seconds.from_micros(@lateness)

    # Registers a schedule on which windows close. It goes before the timers' schedule, so a timer that is set for a
    # window's end fires after the results of all windows with that end.
    def add_window_ends(schedule) = @schedules[clock].unshift(schedule)

    def add_early_results(schedule) = @schedules[:wall] << schedule

    def set_timer(key, at, after)
      raise Error, "#{@bolt.class} must define on_timer(key, time)" unless @bolt.respond_to?(:on_timer, true)
      raise Error, "set_timer takes either at: or after:" if at.nil? == after.nil?

      time = at ? @reader.read(at, "at:") : from_now(after)
      before = @times[key]
      @times[key] = time
      @timers.update(key) unless before && before <= time
    end

    def cancel_timer(key) = @times.delete(key)

    # Reads the tuple's event time, and calls the bolt's `process`. Raises Rejection instead if the time is above
    # `max_time`. On event time the driver calls this method in place of the bolt's.
    def process(tup)
      time = @reader.read(@bolt.__send__(:event_time, tup), "the result of event_time")
      raise Rejection.new("future", time) if @max_time && time > @max_time

      observe(time)
      @bolt.process(tup)
    end

    # Reads the event times of a batch. Yields each tuple that is too far in the future, with its time.
    def observe_many(tuples)
      tuples.each do |tup|
        time = @reader.read(@bolt.__send__(:event_time, tup), "the result of event_time")
        @max_time && time > @max_time ? yield(tup, time) : observe(time)
      end
      @current = @highest
    end

    def fire_by_wall_clock(&block) = fire(:wall, Seconds.to_micros(wall_time), &block)

    def fire_by_watermark(time, reset, &block)
      return unless @event_time

      @metadata[:time] = time if reset || !watermark || watermark < time
      fire(:event, Seconds.to_micros(watermark), &block)
    end

    # Closes every window and fires every timer, because the input has ended. Count windows and wall-clock windows close
    # first, so that a timer which the hook `result` sets for them still fires.
    def fire_at_end(windows, &block)
      windows.close_all(&block) if windows && windows.clock != :event
      @event_time ? fire_in_rounds(&block) : fire_each_timer_once(&block)
    end

    def restored(changed)
      @schedules.values.flatten.each { |schedule| schedule.restored(changed) }
    end

    # Returns the keys `timer_in` and `event_time` for the `sync` that ends a request.
    def end_request
      due = @schedules[:wall].filter_map(&:earliest).min
      keys = {}
      keys["timer_in"] = Seconds.from_micros([due - Seconds.to_micros(wall_time), 0].max) if due
      keys["event_time"] = Seconds.from_micros(Seconds.to_micros(@highest) - @lateness) if @highest
      @current = @highest = nil
      keys
    end

    private

    def observe(time)
      @current = Seconds.check_event_time(time)
      @highest = time unless @highest && @highest >= time
    end

    def from_now(seconds)
      start = now or raise Error, "there is no event time yet for after: to count from; use at:"
      Seconds.from_micros(Seconds.to_micros(start) + Seconds.offset(seconds, "after:"))
    end

    # Fires all event-time timers and closes all windows, at the end of input. Hooks may set new timers, so this works
    # in rounds, at most FINAL_ROUNDS. Each round goes up to the last timer or window end that exists when it begins.
    def fire_in_rounds(&block)
      FINAL_ROUNDS.times do
        limit = @schedules[:event].filter_map(&:latest).max
        break unless limit

        fire(:event, limit, &block)
      end
      return if @schedules[:event].none?(&:earliest)

      @bolt.log("the input has ended, so timers that are still being set after #{FINAL_ROUNDS} rounds will not fire")
    end

    # Fires the wall-clock timers without waiting. A timer that sets itself again does not fire a second time.
    def fire_each_timer_once
      fired = {}
      FINAL_ROUNDS.times do
        keys = @times.keys.reject { |key| fired[key] }
        break if keys.empty?

        keys.sort_by.with_index { |key, index| [@times[key], index] }.each do |key|
          next unless @times.key?(key)

          fired[key] = true
          fire_timer(key)
          yield
        end
      end
    end

    # Fires the timers, window ends and early results that are due on `clock` at or before `limit`, earliest first, and
    # yields after each. Timers that a hook sets meanwhile are included.
    def fire(clock, limit)
      while (schedule = @schedules[clock].select(&:earliest).min_by(&:earliest)) && (time = schedule.earliest) <= limit
        @current = (Seconds.from_micros(time) if clock == :event)
        schedule.fire_earliest
        yield
      end
      @current = nil
    end

    def fire_timer(key) = @bolt.__send__(:on_timer, key, @times.delete(key))
  end
end
