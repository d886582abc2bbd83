# frozen_string_literal: true

module Polybolt
  # The inputs of one call of `process_many`.
  class Tuples
    include Enumerable

    attr_reader :size
    alias length size

    def initialize(flat, size, input_batch)
      @flat = flat
      @size = size
      @input_batch = input_batch
    end

    # Returns each tuple's value of one field, as a new Array. The field is given by name or position.
    def column(field)
      position = @input_batch.positions[field]
      @input_batch.width == 1 ? @flat.dup : @flat[(position..).step(@input_batch.width)]
    end

    def each
      return enum_for(:each) { size } unless block_given?

      size.times { |index| yield Tuple.new(@flat, index * @input_batch.stride, @input_batch) }
      self
    end

    def [](index)
      Tuple.new(@flat, (index % size) * @input_batch.stride, @input_batch) if index.between?(-size, size - 1)
    end

    def fields = @input_batch.source.fields
    def component = @input_batch.source.component
    def stream = @input_batch.source.stream
    def inspect = "#<#{self.class} #{component}/#{stream}, #{size} tuples>"
  end

  # The inputs of one call of `process_many`, when other tuples of the same request were rejected.
  class SelectedTuples < Tuples
    def initialize(tuples, input_batch)
      super(tuples.flat_map(&:values), tuples.size, input_batch)
      @tuples = tuples
    end

    def each(&block)
      return super unless block

      @tuples.each(&block)
      self
    end

    def [](index) = @tuples[index]
  end
end
