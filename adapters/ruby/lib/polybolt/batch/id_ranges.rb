# frozen_string_literal: true

module Polybolt
  module Batch
    # The protocol writes a list of ids as pairs of a first id and a count. For example, [1, 3, 9, 1] means the ids 1,
    # 2, 3 and 9.
    module IdRanges
      def self.append(ranges, first, count)
        return ranges if count <= 0
        return ranges.push(first, count) unless !ranges.empty? && ranges[-2] + ranges[-1] == first

        ranges[-1] += count
        ranges
      end

      def self.from(ids)
        ids.sort.each_with_object([]) { |id, ranges| append(ranges, id, 1) }
      end

      def self.each_id(ranges, &block)
        ranges.each_slice(2) { |first, count| first.upto(first + count - 1, &block) }
      end
    end
  end
end
