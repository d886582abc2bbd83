# frozen_string_literal: true

module Polybolt
  module Batch
    # Gathers plain emits, which take the fast path. A plain emit is on the default stream, has no options, and comes
    # from the thread that runs the hooks. Only that thread uses the buffer, so the buffer needs no lock.
    class EmitBuffer
      UTF_8 = Encoding::UTF_8

      # The number of tuples that were added since the last call of `seal`. They have no anchor yet, and can be dropped.
      attr_reader :unsealed

      def initialize(outputs, codec)
        @outputs = outputs
        @width = outputs.width(DEFAULT_STREAM)
        @values = codec == Codec::Msgpack ? PackedValues.new : ArrayValues.new
        @copy_text = !@values.copies?
        @thread = nil
        @unsealed = 0
        reset
      end

      def open
        @thread = Thread.current
      end

      def close
        @thread = nil
      end

      # Adds one tuple, if the buffer is open for this thread and `row` is an Array with a value for each field of the
      # default stream. Returns whether the tuple was added.
      def push(row)
        return false unless Thread.current == @thread && row.is_a?(Array) && row.size == @width
        return push_wide(row) unless @width == 1

        # ASCII text is the most common value, so it skips the call of `prepare`. msgpack writes ASCII correctly
        # whatever the string's encoding is.
        value = row[0]
        value = prepare(value, 0) unless !@copy_text && value.is_a?(String) && value.ascii_only?
        @unsealed += 1
        @values.write(value)
        true
      end

      # Adds many tuples, given as one column of equal size for each field. Returns whether they were added.
      def push_columns(columns)
        return false unless Thread.current == @thread && !columns.empty?

        ready = columns.each_with_index.map do |column, position|
          ready?(column) ? column : column.map { |value| prepare(value, position) }
        end
        @values.write_all(@width == 1 ? ready[0] : ready.transpose.flatten(1))
        @unsealed += ready[0].size
        true
      end

      # Gives the anchor to the tuples that were added since the last `seal`. After that, `drop` does not remove them.
      def seal(anchor)
        return if @unsealed.zero?

        @anchors << anchor
        @counts << @unsealed
        @unsealed = 0
        @sealed_at = @values.mark
      end

      def drop
        @values.rewind(@sealed_at) unless @unsealed.zero?
        @unsealed = 0
      end

      # Empties the buffer. Returns the tuples that `seal` has given an anchor, as a list of at most one message. Tuples
      # that were added after the last `seal` are dropped.
      def take
        drop
        return [] if @counts.empty?

        count = @counts.sum
        values = @values.take(count * @width)
        message = EmitMessage.new(DEFAULT_STREAM, nil, @width).fill(values, count, @anchors, @counts)
        reset
        [message]
      end

      # Empties a spout's buffer, and returns all its tuples, without anchors, as a list of at most one message.
      def take_roots
        seal(nil)
        @anchors.clear
        take.each { |message| message.replay = "host" }
      end

      private

      def reset
        @anchors = []
        @counts = []
        @sealed_at = 0
      end

      def push_wide(row)
        start = @values.mark
        position = -1
        @values.write(prepare(row[position], position)) while (position += 1) < @width
        @unsealed += 1
        start = nil
        true
      ensure
        # If a value was refused or Timeout raised, the part of the row that was already written is removed.
        @values.rewind(start) if start
      end

      # Returns whether a whole column can be stored without conversion. This is fast because its loops run in C.
      def ready?(column)
        return !@copy_text && text?(column) if column.all?(String)
        return column.all?(&:finite?) if column.all?(Float)

        column.all?(Integer) && column.minmax.all? { |value| value.bit_length < Snapshot::INTEGER_BITS }
      end

      def text?(column)
        joined = column.join
        joined.ascii_only? || (joined.encoding == UTF_8 && column.all?(&:valid_encoding?))
      rescue Encoding::CompatibilityError
        false
      end

      def prepare(value, position)
        if value.is_a?(String) && value.encoding == UTF_8 && value.valid_encoding?
          # `* 1` copies a string in a third of the time that `dup` takes.
          @copy_text ? value * 1 : value
        elsif value.is_a?(Integer) && value.bit_length < Snapshot::INTEGER_BITS
          value
        else
          @outputs.capture(value, DEFAULT_STREAM, position)
        end
      end
    end
  end
end
