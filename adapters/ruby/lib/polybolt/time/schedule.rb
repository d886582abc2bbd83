# frozen_string_literal: true

require_relative "heap"

module Polybolt
  # Finds the key of a saved map that is due first.
  #
  # Only the map is saved. A heap in memory indexes it by time. Each key has a heap entry at or before its true time,
  # and `earliest` corrects or drops an outdated entry when it reaches the top. The heap therefore needs no update when
  # a key is removed or moved to a later time, and a rollback only has to update the keys that it changed.
  class Schedule
    # The heap is rebuilt when its size exceeds twice the size of the map plus this number.
    SPARE_HEAP_ENTRIES = 1024

    attr_reader :map

    # `due` gives the time of a key in the map, in microseconds. `fire` is called with a key that is due, and must
    # remove it from the map, or move it and call `update`. If `fire` moves keys, so that they fire several times,
    # `last` gives the last time at which a key will fire. A schedule that is only asked for its earliest time needs no
    # `fire`.
    def initialize(map, due:, fire: nil, last: due)
      @map = map
      @due = due
      @fire = fire
      @last = last
      rebuild
    end

    # Adds the key to the heap at its current time. Call this when a key is new in the map, or has been moved to an
    # earlier time.
    def update(key)
      return unless @map.key?(key)

      @heap.size > (2 * @map.size) + SPARE_HEAP_ENTRIES ? rebuild : push(key)
    end

    # Brings the heap up to date after a rollback. `changed` lists, for each saved map, the keys that may have changed.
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

    # Calls `fire` with the key that is due first. Call this directly after `earliest`, which takes outdated entries off
    # the top of the heap.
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
