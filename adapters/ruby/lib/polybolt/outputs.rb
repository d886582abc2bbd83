# frozen_string_literal: true

require_relative "snapshot"

module Polybolt
  DEFAULT_STREAM = "default"

  # A tuple that has been checked and waits to be sent. `task` is the receiver of a direct emit. `ask` is true if the
  # component wants the ids of the receiving tasks.
  Emit = Struct.new(:stream, :row, :task, :ask)

  # Knows the streams that a component has declared, and checks each emit against them.
  class Outputs
    def initialize(context, snapshot)
      @component = context["componentid"]
      # The fields of each declared stream. It is nil on old versions of Storm, which do not send them.
      @declared = context["stream->outputfields"]
      @snapshot = snapshot
    end

    def width(stream)
      @declared&.[](stream)&.size
    end

    def check(values, stream, direct_task, need_task_ids)
      stream = stream ? -stream.to_s : DEFAULT_STREAM
      values = in_field_order(values, stream) if values.is_a?(Hash)
      check_shape(values, stream)
      unless direct_task.nil? || (direct_task.is_a?(Integer) && direct_task.positive?)
        refuse(stream, "direct_task is #{direct_task.inspect}; give a task id from context[\"task->component\"]")
      end
      position = -1
      Emit.new(stream, values.map { |value| capture(value, stream, position += 1) }, direct_task, need_task_ids)
    end

    def check_columns(columns, stream)
      stream = (stream || DEFAULT_STREAM).to_s
      refuse(stream, "emit_columns takes one Array for each field") unless columns.all?(Array)
      check_shape(columns, stream)
      sizes = columns.map(&:size)
      refuse(stream, "its columns differ in size: #{sizes.inspect}") if sizes.uniq.size > 1
    end

    def capture(value, stream, position)
      @snapshot.take(value)
    rescue Snapshot::Refused => e
      refuse(stream, "field #{(@declared&.dig(stream, position) || position).inspect} holds #{e.message}")
    end

    def metric(name, value)
      { "command" => "metrics", "name" => name.to_s, "params" => @snapshot.take(value) }
    rescue Snapshot::Refused => e
      raise Error, "metric #{name.to_s.inspect} of #{@component.inspect} holds #{e.message}", cause: nil
    end

    private

    def check_shape(values, stream)
      refuse(stream, "emit takes an Array or a Hash, not #{values.class}; use emit([value])") unless values.is_a?(Array)
      return unless @declared

      fields = fields_of(stream)
      return if values.size == fields.size

      refuse(stream, "got #{values.size} values for the #{fields.size} declared fields #{fields.inspect}")
    end

    def in_field_order(named, stream)
      refuse(stream, "this host does not name the fields, so emit takes an Array") unless @declared
      fields = fields_of(stream)
      by_text = named.transform_keys(&:to_s)
      return by_text.values_at(*fields) if named.size == fields.size && fields.all? { |field| by_text.key?(field) }

      refuse(stream, "got a Hash with the keys #{named.keys.inspect[0, 200]} for the fields #{fields.inspect}; " \
                     "give exactly those keys, or put the Hash in an Array to send it as one value")
    end

    def fields_of(stream)
      @declared.fetch(stream) do
        refuse(stream, "it is not declared; add it to `outputs`, which has #{@declared.keys.inspect}")
      end
    end

    def refuse(stream, reason)
      raise EmitError, "#{@component.inspect} cannot emit on stream #{stream.inspect}: #{reason}", cause: nil
    end
  end
end
