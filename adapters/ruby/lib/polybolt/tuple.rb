# frozen_string_literal: true

require_relative "indifferent_hash"

module Polybolt
  # Where tuples come from: a component's stream, and the names of its fields.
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

  # Tuples that arrived together, and what they share.
  class Delivery
    attr_reader :source, :positions, :task, :width, :stride

    def initialize(source, task, first_id, width)
      @source = source
      @positions = source.positions
      @task = task
      @first_id = first_id
      @width = width
      # Even tuples with no values need offsets that tell them apart.
      @stride = [width, 1].max
    end

    def id_at(offset)
      offset.zero? ? @first_id : @first_id + (offset / @stride)
    end

    # The ids that automatic acking has left for the bolt to settle.
    def left_open
      @left_open ||= []
    end
  end

  # One input of a bolt: a view into the flat values of its delivery. A fourth variable would cost an allocation.
  class Tuple
    attr_reader :delivery

    def initialize(flat, offset, delivery)
      @flat = flat
      @offset = offset
      @delivery = delivery
    end

    # The value of a field, by name or position. Raises KeyError if there is no such field.
    def [](field)
      @flat[@offset + @delivery.positions[field]]
    end

    def key?(field) = @delivery.positions.key?(field)
    def dig(field, *rest) = rest.empty? ? self[field] : self[field]&.dig(*rest)

    # Like `[]`, but gives the fallback or the block's value if there is no such field.
    def fetch(field, *fallback)
      return self[field] if key?(field) || (fallback.empty? && !block_given?)

      block_given? ? yield(field) : fallback.first
    end

    def values = @flat[@offset, @delivery.width] || []
    def fields = @delivery.source.fields
    def component = @delivery.source.component
    def stream = @delivery.source.stream
    def task = @delivery.task
    def id = @delivery.id_at(@offset)
    def to_h = IndifferentHash[fields.zip(values)]

    alias to_a values
    alias deconstruct values

    def deconstruct_keys(_keys) = to_h.transform_keys(&:to_sym)

    def inspect = "#<#{self.class} #{component}/#{stream} #{values.inspect}>"

    alias to_s inspect

    # A tuple that is kept in `state` is saved without the rest of its batch.
    def marshal_dump = [component, stream, fields, task, id, values]

    def marshal_load((component, stream, fields, task, id, values))
      initialize(values, 0, Delivery.new(Source.new(component, stream, fields), task, id, values.size))
    end
  end
end
