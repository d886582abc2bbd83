# frozen_string_literal: true

require_relative "seconds"

module Polybolt
  # Records the kind and size of the windows that a bolt's state was made with. A resume or reload with a different kind
  # or size is refused.
  class SavedShape
    CLOCKS = { event: " on event time", wall: " on the wall clock" }.freeze

    # The kind and size of a bolt's windows, stored as a plain Array of these fields. `kind` is :time, :count or
    # :session. `span` is a window's length or a session's gap, and `every` is the distance between window starts. Both
    # are in microseconds or tuples. Count windows have no `clock`. If a shape is worked out from one saved window, the
    # fields that the window does not reveal are nil.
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

    # Raises if the saved state was made with windows of another kind or size than `shape`.
    def initialize(state_store, shape)
      @state_store = state_store
      @metadata = state_store.table(:metadata)
      @shape = shape
      saved = @metadata.key?(:shape) ? Shape.new(*@metadata[:shape]) : infer
      return if saved == shape

      raise Error, "the saved state was made with #{saved}, but the bolt now has #{shape}. The two cannot be mixed: " \
                   "change the window back, or run with --fresh to start over"
    end

    # Saves the kind and size of the windows in the state, if they are not there yet. Call this whenever a window opens,
    # because a rollback may have removed them.
    def record
      @metadata[:shape] = @shape.to_a unless @metadata.key?(:shape)
    end

    private

    # Works out the window shape (kind and size) of saved state that does not record one, as in older checkpoints.
    # Returns the bolt's current shape, unless a saved open window does not fit it. Then it returns that window's shape.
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
