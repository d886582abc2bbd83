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

    # `accepted` is the AcceptedOffer.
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
      # Of two entries that are due at the same time, the one whose schedule comes first in its list fires first.
      @schedules = { wall: [], event: [] }
      @schedules[clock] << @timers
      # The event time of the tuple or timer that is being handled, and the highest one in the current request.
      @current = @highest = @max_time = nil
    end

    # Whether the feature `event-time` is in force, with which the host takes rejected tuples.
    def rejects? = @accepted.event_time?

    def event_time? = @event_time
    def clock = @event_time ? :event : :wall
    def watermark = (@metadata[:time] if @event_time)
    def wall_time = @wall_clock.call

    # On event time, a hook that has no tuple or timer, such as a tick, is at the watermark.
    def now = @event_time ? @current || watermark : wall_time

    def prepared
      @lateness = Seconds.duration(@bolt.lateness, "lateness", least: 0)
      # A missing zone must stop the start. Found later, it would turn every tuple into a dead letter.
      @reader.zone if @event_time
    end

    def lateness = Seconds.from_micros(@lateness)

    # Windows close before the timers of the same time, so a timer at a window's end follows all its results.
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

    # On event time the driver calls this in place of the bolt's own, so that the event time is read first.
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

    # Closes every window and fires every timer, because the input has ended. Count windows and wall-clock windows
    # close first, so that the timers which their results set still fire.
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

    # Each round moves event time to the last timer or window end that exists when the round begins.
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

    # Fires what is due at or before `limit`, earliest first, including the timers that are set meanwhile.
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
