# frozen_string_literal: true

require_relative "indifferent_hash"

module Polybolt
  # Describes the stream that tuples come from: its component, its name and the names of its fields.
  class Source
    attr_reader :component, :stream, :fields, :positions

    def initialize(component, stream, fields)
      @component = component
      @stream = stream
      @fields = fields.dup.freeze
      @positions = Hash.new { |_, key| raise KeyError, no_field(key) }
      fields.each_with_index do |field, position|
        @positions.update(field => position, field.to_sym => position)
        @positions.update(position => position, position - fields.size => position)
      end
    end

    private

    def no_field(key)
      "stream #{stream.inspect} of #{component.inspect} has no field #{key.inspect}; it has #{fields.inspect}"
    end
  end

  # Holds what the tuples of one `tuples` request have in common.
  class InputBatch
    attr_reader :source, :positions, :task, :width, :stride

    def initialize(source, task, first_id, width)
      @source = source
      @positions = source.positions
      @task = task
      @first_id = first_id
      @width = width
      # The stride is the distance between the offsets of two tuples in the list of values. It is at least 1, because a
      # tuple's id is computed from its offset, even if the tuple has no values.
      @stride = [width, 1].max
    end

    def id_at(offset)
      offset.zero? ? @first_id : @first_id + (offset / @stride)
    end

    # Returns the ids of the inputs for which the hook raised while `auto_fail` was off. The bolt must still ack or fail
    # them.
    def left_open
      @left_open ||= []
    end
  end

  # One input of a bolt. It is a view into the flat list of values of its batch. It has only three instance variables,
  # because Ruby would need a second allocation for a fourth.
  class Tuple
    attr_reader :input_batch

    def initialize(flat, offset, input_batch)
      @flat = flat
      @offset = offset
      @input_batch = input_batch
    end

    # Returns the value of a field, given by name or position. Raises KeyError if there is no such field.
    def [](field)
      @flat[@offset + @input_batch.positions[field]]
    end

    def key?(field) = @input_batch.positions.key?(field)
    def dig(field, *rest) = rest.empty? ? self[field] : self[field]&.dig(*rest)

    # Like `[]`, but gives the fallback or the block's value if there is no such field.
    def fetch(field, *fallback)
      return self[field] if key?(field) || (fallback.empty? && !block_given?)

      block_given? ? yield(field) : fallback.first
    end

    def values = @flat[@offset, @input_batch.width] || []
    def fields = @input_batch.source.fields
    def component = @input_batch.source.component
    def stream = @input_batch.source.stream
    def task = @input_batch.task
    def id = @input_batch.id_at(@offset)
    def to_h = IndifferentHash[fields.zip(values)]

    alias to_a values
    alias deconstruct values

    def deconstruct_keys(_keys) = to_h.transform_keys(&:to_sym)

    def inspect = "#<#{self.class} #{component}/#{stream} #{values.inspect}>"

    alias to_s inspect

    # Returns only this tuple's data, so that a tuple that is kept in `state` is saved without the rest of its batch.
    def marshal_dump = [component, stream, fields, task, id, values]

    def marshal_load((component, stream, fields, task, id, values))
      initialize(values, 0, InputBatch.new(Source.new(component, stream, fields), task, id, values.size))
    end
  end
end
