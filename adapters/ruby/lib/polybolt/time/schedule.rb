# frozen_string_literal: true

require_relative "heap"

module Polybolt
  # Finds the key of a saved map that is due first.
  #
  # Only the map is saved, and the heap is an index of it. The heap has an entry for each key at or before the key's
  # time, and `earliest` corrects the outdated entries that reach the top. So nothing has to be done when a key is
  # removed or moved to a later time, and a rollback only has to update the keys that it changed.
  class Schedule
    # The heap is rebuilt when it has this many entries more than twice the size of the map.
    SPARE_HEAP_ENTRIES = 1024

    attr_reader :map

    # `due` gives the time of a key in the map, in microseconds. `fire` is called with a key that is due, and must
    # remove it from the map, or move it and call `update`. For a key that moves in this way, `last` gives the last
    # time at which it will fire. A schedule that is only asked for its earliest time needs no `fire`.
    def initialize(map, due:, fire: nil, last: due)
      @map = map
      @due = due
      @fire = fire
      @last = last
      rebuild
    end

    # Call this when a key is new in the map, or has been moved to an earlier time.
    def update(key)
      return unless @map.key?(key)

      @heap.size > (2 * @map.size) + SPARE_HEAP_ENTRIES ? rebuild : push(key)
    end

    # Call this after a rollback. `changed` has the keys of each map that may have changed.
    def restored(changed) = changed[@map].each { |key| update(key) }

    # Returns the time of the key that is due first, or nil if the map is empty.
    def earliest
      while (entry = @heap.first)
        present = @map.key?(entry.key)
        return entry.time if present && @due.call(entry.key) == entry.time

        @heap.shift
        push(entry.key) if present
      end
    end

    def latest = @map.keys.map(&@last).max

    # Call this directly after `earliest`, which takes outdated entries off the top of the heap.
    def fire_earliest
      key = @heap.first.key
      @heap.shift
      @fire.call(key)
    end

    private

    def push(key) = @heap.push(@due.call(key), State::Coding.checked_key(key))

    def rebuild
      @heap = Heap.new
      @map.each_key { |key| push(key) }
    end
  end
end
