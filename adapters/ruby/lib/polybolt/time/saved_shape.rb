# frozen_string_literal: true

require_relative "seconds"

module Polybolt
  # Records which windows a bolt's state was made with, so that a resume or reload with other windows is refused.
  class SavedShape
    CLOCKS = { event: " on event time", wall: " on the wall clock" }.freeze

    # `kind` is :time, :count or :session. `span` is the length or the gap; it and `every` are in microseconds or
    # tuples. Count windows have no `clock`. In a shape that is inferred from a window, what is not known is nil.
    # A shape is stored as a plain Array of these fields.
    Shape = Struct.new(:kind, :span, :every, :clock) do
      def to_s = "#{windows}#{CLOCKS[clock]}"

      private

      def windows
        return span ? "session windows with a gap of #{amount(span)}" : "session windows" if kind == :session
        return "windows of #{amount(span)}" unless every
        return "tumbling windows of #{amount(span)}" if span == every

        "sliding windows of #{amount(span)} every #{amount(every)}"
      end

      def amount(size) = kind == :count ? "#{size} tuples" : "#{Seconds.from_micros(size)} s"
    end

    # Raises if the saved state was made with another shape.
    def initialize(state_store, shape)
      @state_store = state_store
      @metadata = state_store.table(:metadata)
      @shape = shape
      saved = @metadata.key?(:shape) ? Shape.new(*@metadata[:shape]) : infer
      return if saved == shape

      raise Error, "the saved state was made with #{saved}, but the bolt now has #{shape}. The two cannot be mixed: " \
                   "change the window back, or run with --fresh to start over"
    end

    # Call this whenever a window opens, because a rollback may have removed the record.
    def record
      @metadata[:shape] = @shape.to_a unless @metadata.key?(:shape)
    end

    private

    # Older checkpoints have no record. They count as having this shape unless an open window contradicts it.
    def infer
      key, start, stop = @state_store.table(:windows).keys.find { |window| !fits?(*window) }
      return @shape unless start

      kind = kind_of_windows(key)
      Shape.new(kind, (stop - start unless kind == :session))
    end

    def fits?(key, start, stop)
      return false unless kind_of_windows(key) == @shape.kind
      return stop - start >= @shape.span if @shape.kind == :session

      stop - start == @shape.span && (start % @shape.every).zero?
    end

    def kind_of_windows(key)
      return :session if @state_store.table(:sessions).key?(key)

      @state_store.table(:counts).key?(key) ? :count : :time
    end
  end
end
