# frozen_string_literal: true

require_relative "open_windows"

module Polybolt
  # Sliding time windows of a bolt that defines `merge`. Each tuple is folded once, into a slice of time, and a window's
  # accumulator is made from its slices when it is needed.
  #
  # A window may also have an accumulator of its own, for example one that was saved before the bolt had `merge`. The
  # slices are then merged into that accumulator.
  class SlicedWindows < TimeWindows
    def initialize(...)
      super
      @width = @shape.span.gcd(@shape.every)
      # The accumulator of each slice, under [key, start].
      @slices = @service.state_store.table(:slices)
      # For each key, the starts of its slices in order, and the end of the next window that they belong to.
      @slice_starts = @service.state_store.table(:slice_starts)
      @next_ends = @service.state_store.table(:next_ends)
      # The slices whose windows are all known to have an early result scheduled.
      @early_slices = {}
      @sliced_ends = Schedule.new(@next_ends, due: @next_ends.to_proc, fire: method(:close_next),
                                              last: method(:last_end))
      # `@sliced_ends` is registered after `@ends`, which makes it fire first. A window that has both slices and an
      # accumulator of its own then closes only once.
      @service.add_window_ends(@sliced_ends)
    end

    def close_all
      while (schedule = [@sliced_ends, @ends].select(&:earliest).min_by(&:earliest))
        schedule.fire_earliest
        yield
      end
    end

    def restored(_changed) = @early_slices.clear

    private

    def check_saved_slices; end
    def first_end(time) = first_start(time) + @shape.span
    def last_end(key) = @slice_starts[key].last.then { |start| start - (start % @shape.every) + @shape.span }

    def add_at(key, time, tup)
      start = first_start(time)
      return if start > time

      next_end = @next_ends[key]
      unslice(key) if next_end && start + @shape.span < next_end && first_end(@slice_starts[key].first) < next_end
      slice = [key, time - (time % @width)]
      before = @slices.fetch(slice) { open_slice(slice, @bolt.start) }
      after = returned(@bolt.fold(before, tup), before, "fold")
      @slices[slice] = after unless after.equal?(before)
      schedule_early_results(slice) if @early && !@early_slices.key?(slice)
    end

    # Stores the first accumulator of a new slice, and makes sure that the first window with that slice is scheduled to
    # close. Returns the accumulator.
    def open_slice(slice, accumulator)
      key, start = slice
      @saved_shape.record
      @slices[slice] = accumulator
      starts = @slice_starts[key] ||= []
      starts.insert(position(starts, start), start)
      schedule_end(key, first_end(start)) unless @next_ends[key]&.<=(first_end(start))
      accumulator
    end

    def schedule_end(key, stop)
      @next_ends[key] = stop
      @sliced_ends.update(key)
    end

    # Merges a key's slices into an accumulator for each of its windows, and deletes the slices. This is needed when the
    # watermark or the wall clock has been set back and a closed window opens again, because that window must not report
    # the tuples in the old slices a second time.
    def unslice(key)
      open_window(*take_next(key)) while @next_ends.key?(key)
    end

    def close_next(key)
      id, accumulator = take_next(key)
      @early_times.delete(id)
      @bolt.result(describe(id, true), accumulator)
    end

    # Removes the key's window that ends first, and the slices that no later window needs. Returns the window's id and
    # accumulator.
    def take_next(key)
      stop = @next_ends[key]
      id = [key, stop - @shape.span, stop]
      accumulator = merged(id)
      @accumulators.delete(id)
      drop_slices(key, id[1] + @shape.every, stop + @shape.every)
      [id, accumulator]
    end

    # Deletes the key's slices that are before the window from `start` to `stop`, and schedules its next window.
    def drop_slices(key, start, stop)
      starts = @slice_starts[key]
      starts.shift(position(starts, start)).each do |old|
        @slices.delete([key, old])
        @early_slices.delete([key, old])
      end
      return schedule_end(key, [stop, first_end(starts.first)].max) unless starts.empty?

      @slice_starts.delete(key)
      @next_ends.delete(key)
    end

    # Returns a window's accumulator. It is made from copies, because `merge` and `result` may change their arguments.
    def merged(id)
      key, start, stop = id
      starts = @slice_starts.fetch(key, [])
      parts = starts[position(starts, start)...position(starts, stop)].map! { |slice| @slices[[key, slice]] }
      parts.unshift(@accumulators[id]) if @accumulators.key?(id)
      parts = Marshal.load(Marshal.dump(parts)) unless parts.all?(Numeric)
      parts.reduce { |earlier, later| returned(@bolt.merge(earlier, later), earlier, "merge") }
    end

    # Returns the index of the first start that is at or after the time.
    def position(starts, time) = starts.bsearch_index { |start| start >= time } || starts.size

    def schedule_early_results(slice)
      key, time = slice
      starts_around(time).each { |start| changed([key, start, start + @shape.span]) }
      @early_slices[State::Coding.checked_key(slice)] = true
    end

    def give_early_result(id)
      @early_slices.clear
      @early_times.delete(id)
      @bolt.result(describe(id, false), merged(id))
    end
  end
end
