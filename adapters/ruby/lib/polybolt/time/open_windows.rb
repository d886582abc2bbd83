# frozen_string_literal: true

require_relative "saved_shape"
require_relative "schedule"

module Polybolt
  # Folds a window bolt's tuples into its open windows, and closes those windows.
  #
  # A window's id is [key, start, end], with the bounds in microseconds or tuple numbers. Its accumulator is stored
  # under that id. A subclass defines `add(tup)`, which decides which windows a tuple belongs to.
  class OpenWindows
    # `window` is the bolt's Tumbling, Sliding or Session. `window_class` makes the objects that the hook `result` gets.
    def initialize(bolt, service, window, window_class)
      @window_class = window_class
      @bolt = bolt
      @service = service
      @shape = window.shape(service.clock)
      @saved_shape = SavedShape.new(service.state_store, @shape)
      @accumulators = service.state_store.table(:windows)
      @early = bolt.early && Seconds.duration(bolt.early, "early", least: 0)
      @early_times = service.state_store.table(:early)
      @early_results = Schedule.new(@early_times, due: @early_times.to_proc, fire: method(:give_early_result))
      service.add_early_results(@early_results)
    end

    # The clock that closes these windows: :event, :wall, or nil for count windows.
    def clock = @shape.clock

    # Closes the windows that are still open, in order of their ends, and yields after each.
    def close_all
      @accumulators.keys.sort_by.with_index { |(_key, _start, stop), index| [stop, index] }.each do |id|
        close(id)
        yield
      end
    end

    # Runs after a rollback, for a subclass that keeps something outside the saved tables.
    def restored(_changed); end

    private

    def fold(id, tup)
      before = @accumulators.fetch(id) { open_window(id, @bolt.start) }
      @accumulators[id] = returned(@bolt.fold(before, tup), before, "fold")
      changed(id) if @early
    end

    def changed(id)
      schedule_early_result(id, Seconds.to_micros(@service.wall_time) + @early) unless @early_times.key?(id)
    end

    # Returns `accumulator`, the result of the hook `fold` or `merge`. Raises if it is nil and `before` was not. A hook
    # that ends in an `if` easily returns nil by mistake, which would lose all that the window has gathered.
    def returned(accumulator, before, hook)
      return accumulator unless accumulator.nil? && !before.nil?

      raise Error, "#{@bolt.class}##{hook} returned nil; it must return the accumulator, even an unchanged one"
    end

    # Stores the first accumulator of a new window, and returns that accumulator.
    def open_window(id, accumulator)
      @saved_shape.record
      @accumulators[id] = accumulator
    end

    def schedule_early_result(id, time)
      @early_times[id] = time
      @early_results.update(id)
    end

    def give_early_result(id)
      @early_times.delete(id)
      @bolt.result(describe(id, false), @accumulators[id])
    end

    def close(id)
      @early_times.delete(id)
      @bolt.result(describe(id, true), @accumulators.delete(id))
    end

    def describe((key, start, stop), final) = @window_class.new(key, bound(start), bound(stop), final)

    # Returns the starts of the windows that hold a time or a tuple number, earliest first.
    def starts_around(position) = first_start(position).step(position, @shape.every)

    # Returns the start of the earliest window that ends after a time or a tuple number.
    def first_start(position) = (((position - @shape.span) / @shape.every) + 1) * @shape.every
  end

  # Windows of a fixed number of tuples.
  class CountWindows < OpenWindows
    def initialize(...)
      super
      # For each key, the sequence number that its next tuple will get, counted from 0.
      @counts = @service.state_store.table(:counts)
    end

    def add(tup)
      key = @bolt.key(tup)
      number = count_tuple(key)
      starts_around(number).each do |start|
        next if start.negative?

        id = [key, start, start + @shape.span]
        fold(id, tup)
        close(id) if id.last == number + 1
      end
    end

    private

    # Counts one more tuple for `key`, and returns the tuple's sequence number. The key's counter is deleted if the key
    # has no open window after this tuple and its next tuple starts a window. Otherwise the state would keep a counter
    # for every key that it has ever seen.
    def count_tuple(key)
      number = @counts.fetch(key, 0)
      if @shape.span <= @shape.every && ((number + 1) % @shape.every).zero?
        @counts.delete(key)
      else
        @counts[key] = number + 1
      end
      number
    end

    def bound(number) = number
  end

  # Windows of a fixed length of time.
  class TimeWindows < OpenWindows
    attr_reader :late_stream

    def initialize(...)
      super
      check_saved_slices
      @late_stream = @bolt.late_stream || nil
      @late_count = 0
      @ends = Schedule.new(@accumulators, due: :last.to_proc, fire: method(:close))
      @service.add_window_ends(@ends)
    end

    def add(tup)
      time = Seconds.to_micros(@service.now)
      watermark = @service.watermark
      watermark && late?(time, Seconds.to_micros(watermark)) ? reject_late(tup) : add_to(@bolt.key(tup), time, tup)
    end

    # Returns the number of tuples that were emitted to `late_stream` since the last call.
    def take_late_count = @late_count.tap { @late_count = 0 }

    # Returns the watermark of the bolt's output, in seconds: no later result belongs to a window that starts before it.
    def output_watermark = bound(earliest_start(Seconds.to_micros(@service.watermark)))

    private

    def check_saved_slices
      return unless @service.state_store.entries?(:slices)

      raise Error, "the saved state has slices of sliding windows, but #{@bolt.class} does not define merge, which " \
                   "is needed to join them; define merge again, or run with --fresh to start over"
    end

    def bound(micros) = Seconds.from_micros(micros)

    def earliest_start(watermark) = first_start(watermark)

    def late?(time, watermark)
      start = first_start(time)
      start <= time && start + @shape.span <= watermark
    end

    def add_to(key, time, tup)
      add_at(key, time, tup)
    rescue Recoverable => e
      if @service.rejects?
        Report.add_note(e, "#{name_windows(time)} of key #{Report.brief(key)} will lack this tuple " \
                           "if it becomes a dead letter.")
      end
      raise
    end

    def name_windows(time)
      first = first_start(time)
      last = time - (time % @shape.every)
      "The window#{"s" if last > first} from #{bound(first)} to #{bound(last + @shape.span)} (#{utc_text(first)})"
    end

    def utc_text(micros) = Time.at(0, micros, :usec).utc.strftime("%FT%T.%6N").sub(/\.?0*\z/, "Z")

    def add_at(key, time, tup)
      starts_around(time).each { |start| fold([key, start, start + @shape.span], tup) }
    end

    def open_window(id, accumulator)
      super
      @ends.update(id)
      accumulator
    end

    def reject_late(tup)
      if @late_stream
        @bolt.emit(tup.values, stream: @late_stream)
        return @late_count += 1
      end
      raise Rejection.new("late", @service.now) if @service.rejects?

      raise Error, "this tuple is late: its time is #{@service.now} and the watermark is #{@service.watermark}; " \
                   "raise `lateness`, or set `late_stream` to receive such tuples"
    end
  end

  # Windows that end when their key has had no tuple for the length of the gap.
  class SessionWindows < TimeWindows
    def initialize(...)
      super
      # For each key, the start and end of its open sessions, in order.
      @spans = @service.state_store.table(:sessions)
      # `@starts` is a Schedule that finds the open session which starts first. It is built when the output watermark is
      # first asked for.
      @starts = nil
      return if !@service.event_time? || @bolt.respond_to?(:merge)

      raise Error, "#{@bolt.class} must define merge(earlier, later), since a tuple may join two event-time sessions"
    end

    def restored(changed) = @starts&.restored(changed)

    private

    def late?(time, watermark) = time < watermark
    def name_windows(time) = "The session at #{bound(time)} (#{utc_text(time)})"

    def earliest_start(watermark)
      @starts ||= Schedule.new(@accumulators, due: ->((_key, start)) { start })
      [watermark, *@starts.earliest].min
    end

    def open_window(id, accumulator) = super.tap { @starts&.update(id) }

    def add_at(key, time, tup)
      spans = @spans[key] ||= []
      # If the wall clock was set back, the tuple joins the last session. A tuple then never joins two sessions, so a
      # bolt on the wall clock need not define `merge`.
      time = [time, spans.last.first].max unless @service.event_time? || spans.empty?
      positions = overlapping(spans, time)
      joined = spans[positions]
      span = [time, time + @shape.span, *joined.flatten].minmax
      join(joined.map { |old| [key, *old] }, [key, *span]) unless joined.empty? || joined == [span]
      spans[positions] = [span]
      fold([key, *span], tup)
    end

    # Returns the positions in `spans` of the sessions that a tuple with this time joins.
    def overlapping(spans, time)
      first = spans.bsearch_index { |_start, stop| stop > time } || spans.size
      first...(spans.bsearch_index { |start, _stop| start >= time + @shape.span } || spans.size)
    end

    # Replaces one or two sessions by the window `id`, which takes over their accumulators and early results.
    def join(old_ids, id)
      accumulator = old_ids.map { |old| @accumulators.delete(old) }
                           .reduce { |earlier, later| returned(@bolt.merge(earlier, later), earlier, "merge") }
      open_window(id, accumulator)
      early_time = old_ids.filter_map { |old| @early_times.delete(old) }.min
      schedule_early_result(id, early_time) if early_time
    end

    def close(id)
      key, *span = id
      spans = @spans.fetch(key, [])
      spans.first == span ? spans.shift : spans.delete(span)
      @spans.delete(key) if spans.empty?
      super
    end
  end
end
