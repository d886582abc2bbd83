# frozen_string_literal: true

module Polybolt
  module Batch
    # Grows Ruby's heap once, when a task becomes busy. Ruby starts with so few free slots that a busy task would
    # collect garbage several times in each batch. This module allocates many objects and discards them. That makes the
    # heap grow, and Ruby keeps much of the new space.
    module HeapGrowth
      BUSY_TUPLES = 256
      SLOTS = 100_000

      def self.grow_for(tuples)
        return if @made || tuples < BUSY_TUPLES

        @made = true
        Array.new(SLOTS) { [] }.clear
      end
    end
  end
end
