# frozen_string_literal: true

require_relative "bolt"
require_relative "time/open_windows"
require_relative "time/seconds"
require_relative "time/sliced_windows"

module Polybolt
  # Folds tuples into windows. Give it a `window`, and define `start`, `fold` and `result`.
  #
  # Windows follow the wall clock unless the bolt defines `event_time(tup)`. Sessions on event time also need
  # `merge(earlier, later)`. Sliding time windows are much faster with `merge`.
  class WindowBolt < Bolt
    # The window that a result is for. It runs from `start` to just before `end`, in seconds or in tuple numbers.
    # `final` is false for an early result.
    Window = Struct.new(:key, :start, :end, :final)

    # Windows that overlap: `Sliding.new(60, 10)` in seconds, or `Sliding.new(count: 100, every: 10)`.
    class Sliding
      # The most windows that one tuple may be in. A tuple is folded into each of its windows, so a higher number would
      # stall the bolt.
      MAX_OVERLAP = 100_000

      # A window's length, and the distance between the starts of windows. Both are in microseconds, or in tuples for
      # count windows.
      attr_reader :length, :every

      def initialize(seconds = nil, step = nil, count: nil, every: step)
        raise Error, "a window takes either a number of seconds or count:" if seconds.nil? == count.nil?

        @by_count = !count.nil?
        @length = measure(seconds || count, "the length of the window")
        @every = measure(every, "every")
        return if @length <= @every * MAX_OVERLAP

        raise Error, "each tuple would be in more than #{MAX_OVERLAP} windows; raise `every`"
      end

      def open_windows_class(bolt)
        return CountWindows if @by_count

        length > every && bolt.respond_to?(:merge) ? SlicedWindows : TimeWindows
      end

      def shape(clock)
        @by_count ? SavedShape::Shape.new(:count, length, every) : SavedShape::Shape.new(:time, length, every, clock)
      end

      private

      def measure(amount, name)
        return Seconds.duration(amount, name) unless @by_count
        return amount if amount.is_a?(Integer) && amount.positive?

        raise Error, "#{name} is #{amount.inspect}; give a whole number of tuples, 1 or more"
      end
    end

    # Windows that follow one another: `Tumbling.new(60)` in seconds, or `Tumbling.new(count: 100)`.
    class Tumbling < Sliding
      def initialize(seconds = nil, count: nil)
        super(seconds, count: count, every: seconds || count)
      end
    end

    # Windows that end when a key has had no tuple for `gap` seconds.
    class Session
      # The time without a tuple after which a session ends, in microseconds.
      attr_reader :gap

      def initialize(gap)
        @gap = Seconds.duration(gap, "the gap of the session")
      end

      def open_windows_class(_bolt) = SessionWindows
      def shape(clock) = SavedShape::Shape.new(:session, gap, nil, clock)
    end

    # `window` is a Tumbling, Sliding or Session. `late_stream` names the stream for late tuples. `early` is the number
    # of seconds between early results. The adapter reads these settings once, after `prepare`.
    attr_accessor :window, :late_stream, :early

    # Hook: returns the key whose windows the tuple joins.
    def key(_tup) = nil

    # Hook: returns a new accumulator.
    def start = raise(NotImplementedError, "#{self.class} must define start")

    # Hook: adds a tuple to an accumulator, and returns the accumulator.
    def fold(_accumulator, _tup) = raise(NotImplementedError, "#{self.class} must define fold")

    # Hook: emits the result of a window.
    def result(_window, _accumulator) = raise(NotImplementedError, "#{self.class} must define result")

    def process(tup) = @polybolt_windows.add(tup)

    private

    def polybolt_open_windows(service)
      shape = window
      unless shape.respond_to?(:open_windows_class)
        raise Error, "#{self.class} has no window; add a line such as `def window = Tumbling.new(60)`"
      end
      if late_stream && !polybolt_driver.outputs.width(late_stream.to_s)
        raise Error, "the late_stream #{late_stream.inspect} is not declared; add it to `outputs`"
      end

      polybolt_check_hooks
      @polybolt_windows = shape.open_windows_class(self).new(self, service, shape, Window)
    end

    def polybolt_check_hooks
      owner = ->(hook) { Kernel.instance_method(:method).bind_call(self, hook).owner }
      missing = %i[start fold result].select { |hook| owner.call(hook) == WindowBolt }
      raise Error, "#{self.class} must define #{missing.join(" and ")} for its windows" unless missing.empty?
    end
  end
end
