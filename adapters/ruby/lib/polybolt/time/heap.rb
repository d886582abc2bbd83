# frozen_string_literal: true

module Polybolt
  # A binary heap of keys, with the earliest time on top. Keys with equal times leave in the order in which they came.
  class Heap
    Entry = Struct.new(:time, :order, :key) do
      def before?(other) = time == other.time ? order < other.order : time < other.time
    end

    def initialize
      @entries = []
      @pushed = 0
    end

    def size = @entries.size
    def first = @entries.first

    def push(time, key)
      entry = Entry.new(time, @pushed += 1, key)
      index = size
      while index.positive? && entry.before?(@entries[parent = (index - 1) / 2])
        @entries[index] = @entries[parent]
        index = parent
      end
      @entries[index] = entry
    end

    def shift
      last = @entries.pop
      return if @entries.empty?

      index = 0
      while (child = earlier_child(index)) && @entries[child].before?(last)
        @entries[index] = @entries[child]
        index = child
      end
      @entries[index] = last
    end

    private

    def earlier_child(index)
      left = (2 * index) + 1
      return if left >= size

      @entries[left + 1]&.before?(@entries[left]) ? left + 1 : left
    end
  end
end
