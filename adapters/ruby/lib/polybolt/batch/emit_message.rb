# frozen_string_literal: true

module Polybolt
  module Batch
    # The tuples of one `emit` message. Their values are in one flat list. A bolt's message also has one anchor for each
    # group of consecutive tuples that share that anchor.
    class EmitMessage
      MAX_FRAME_BYTES = 128 << 20
      SPLIT_ABOVE_BYTES = 8 << 20

      # `replay` says who replays a failed tuple, and `first_id` is the id of the first tuple. Only spouts set these
      # two. `ask` makes the host reply with the ids of the receiving tasks.
      attr_accessor :replay, :first_id, :ask

      def self.for(emit) = new(emit.stream, emit.task, emit.row.size)

      def initialize(stream, task, width)
        @stream = stream
        @task = task
        @width = width
        @values = []
        @count = 0
        @anchors = []
        @counts = []
      end

      # Returns whether an emit on the same stream can be added to this message.
      def takes?(emit) = emit.task == @task && emit.row.size == @width

      def add(row)
        @values.concat(row)
        @count += 1
        self
      end

      def add_anchored(row, anchor)
        if !@anchors.empty? && @anchors.last == anchor
          @counts[-1] += 1
        else
          @anchors << anchor
          @counts << 1
        end
        add(row)
      end

      def fill(values, count, anchors, counts)
        @values = values
        @count = count
        @anchors = anchors
        @counts = counts
        self
      end

      # Returns the message as a list of frames. A large message is split into several.
      def frames(channel)
        frame = channel.encode(message)
        return [frame] if frame.bytesize <= (@count > 1 ? SPLIT_ABOVE_BYTES : MAX_FRAME_BYTES)

        @values = @values.to_a
        return split(frame.bytesize).flat_map { |part| part.frames(channel) } if @count > 1

        [channel.encode(message.merge("values" => refusal(channel)))]
      end

      private

      def message
        message = { "command" => "emit", "stream" => @stream, "task" => @task, "replay" => @replay, "id" => @first_id }
        message["need_task_ids"] = true if @ask
        message.update("anchors" => @anchors, "counts" => @counts) unless @anchors.empty?
        message.update("count" => @count, "values" => @values).compact
      end

      def split(bytes)
        rows = [@count * SPLIT_ABOVE_BYTES / bytes / 2, 1].max
        anchors = @anchors.zip(@counts).flat_map { |anchor, count| Array.new(count, anchor) }
        (0...@count).step(rows).map { |first| slice(first, [rows, @count - first].min, anchors[first, rows] || []) }
      end

      def slice(first, count, anchors)
        runs = anchors.chunk_while { |before, after| before == after }.to_a
        part = dup.fill(@values[first * @width, count * @width], count, runs.map(&:first), runs.map(&:size))
        part.first_id += first if @first_id
        part
      end

      # Returns a row to send in place of a tuple that is too large. The row makes the host fail that one tuple, with an
      # error that names its largest field.
      def refusal(channel)
        sizes = @values.map { |value| channel.encode([value]).bytesize }
        Array.new(@width).tap do |row|
          row[sizes.index(sizes.max)] = Escape.wrap("refused", "a value that makes its tuple larger than 128 MiB")
        end
      end
    end
  end
end
