# frozen_string_literal: true

require_relative "harness"

module Polybolt
  module Testing
    # Runs a bolt in a unit test. Each method that gives the bolt tuples or a tick, or moves time, returns the rows that
    # the bolt emitted on the default stream.
    #
    # A checkpoint is taken whenever the bolt holds no tuple. A failure rolls the state back to the last checkpoint, and
    # the other inputs since then are fed again.
    class BoltHarness < Harness
      # An input that failed. `error` is the backtrace, the reason for a rejection, or nil if the bolt called `fail`.
      Failure = Struct.new(:row, :error)

      # An input that was rejected for its event time. `reason` is :late or :future, and `time` is in seconds.
      Rejected = Struct.new(:row, :reason, :time)

      # A tuple that was fed. `outcome` is nil while the bolt holds it, and then :ack, :fail, :reject or :retry.
      Input = Struct.new(:row, :from, :stream, :outcome, :error, :max_time, :rejected)

      SOURCE = "source"

      # `inputs` names the fields of the bolt's input. It is a list of fields, a Hash from stream name to fields, or a
      # Hash from component name to such a Hash of streams.
      def initialize(bolt, inputs:, context: {}, **options)
        by_component = inputs.is_a?(Hash) && inputs.values.all?(Hash) ? inputs : { SOURCE => by_stream(inputs) }
        @inputs = []
        @deliveries = [nil]
        @unsaved = []
        super(bolt, context: { "source->stream->fields" => by_component }.merge(context), **options)
      end

      def acked = with_outcome(:ack).map(&:row)
      def held = with_outcome(nil).map(&:row)
      def failed = with_outcome(:fail, :reject).map { |input| Failure.new(input.row, input.error) }
      def rejected = with_outcome(:reject).map(&:rejected)

      # Gives the bolt these rows, as one batch if it has `process_many`. Then it moves the watermark to the highest
      # event time so far, minus the lateness. A row whose event time is above `max_time` is rejected.
      def feed(*rows, from: sources.keys.first, stream: DEFAULT_STREAM, max_time: nil)
        inputs = rows.map { |row| new_input(row, from.to_s, stream.to_s) }
        inputs.each { |input| input.max_time = max_time&.to_f }
        @inputs.concat(inputs)
        new_rows do
          groups(inputs).each { |group| deliver(group) }
          step("watermark", "time" => @event_time) if @event_time
        end
      end

      def tick = new_rows { step("tick") }
      def flush = new_rows { step("flush") }
      def finish = new_rows { %w[flush finish].each { |command| step(command) } }
      def watermark(time) = new_rows { step("watermark", "time" => time.is_a?(Time) ? time.to_f : time) }

      # Moves the wall clock forward. The clock stops at the time of each timer, and the timer fires.
      def advance(seconds)
        goal = @now + seconds.to_r
        new_rows do
          while (wait = @sync["timer_in"]) && (@now + wait.to_r).round(6) <= goal.round(6)
            @now += wait.to_r
            step("timers")
          end
          @now = goal
          request("heartbeat")
        end
      end

      private

      def sources = @context["source->stream->fields"]
      def groups(inputs) = Traits.new(component).many? ? [inputs] : inputs.each_slice(1)
      def with_outcome(*outcomes) = collect.then { @inputs.select { |input| outcomes.include?(input.outcome) } }

      def start(bolt)
        @stateful = false
        @emits.slice!(@saved_emits..) if @saved_emits
        super
        replay
      end

      def new_input(row, from, stream)
        fields = sources.dig(from, stream) or raise Error, "`inputs` has no stream #{stream.inspect} of #{from.inspect}"
        return Input.new(@channel.round_trip(row), from, stream) if row.is_a?(Array) && row.size == fields.size

        raise Error, "feed takes Arrays with a value for each of #{fields.inspect}, not #{Report.brief(row)}"
      end

      def deliver(group)
        return if group.empty?

        first = @deliveries.size
        @deliveries.concat(group)
        @unsaved.concat(group)
        request("tuples", tuples_request(first, group))
        @event_time = [@event_time, @sync["event_time"]].compact.max unless any_failed?
        settle
      end

      def tuples_request(id, group)
        { "id" => id, "comp" => group[0].from, "stream" => group[0].stream, "task" => 2, "count" => group.size,
          "values" => @channel.round_trip(group.flat_map(&:row)), "max_time" => group[0].max_time }
      end

      def step(command, keys = {})
        begin
          request(command, keys)
        rescue HookError
          roll_back if @stateful
          raise
        end
        settle
      end

      def any_failed? = @unsaved.any? { |input| %i[fail retry].include?(input.outcome) }

      def settle
        return roll_back if @stateful && any_failed?

        retries = @unsaved.select { |input| input.outcome == :retry }
        @unsaved.reject! { |input| input.outcome && input.outcome != :ack }
        return redeliver(retries) unless retries.empty?

        checkpoint if @unsaved.all?(&:outcome)
      end

      def checkpoint
        request("checkpoint") if @stateful
        @unsaved = []
        @saved_emits = @emits.size
      end

      def roll_back
        request("flush") unless @unsaved.all?(&:outcome)
        request("restore", "entries" => [])
        @emits.slice!(@saved_emits..)
        replay
      end

      def replay
        again = @unsaved.reject { |input| %i[fail reject].include?(input.outcome) }
        checkpoint
        redeliver(again)
      end

      def redeliver(inputs)
        inputs.each do |input|
          input.outcome = input.error = nil
          deliver([input])
        end
      end

      def receive(message)
        @stateful = true if message["command"] == "state"
        return record_rejections(message) if message["reason"]

        %w[ack fail].include?(message["command"]) ? conclude(message) : super
      end

      def record_rejections(message)
        inputs_in(message["ids"]).zip(message["times"]) do |input, time|
          input.outcome = :reject
          input.error = "rejected with the reason #{message["reason"]}: the tuple's event time is #{time}"
          input.rejected = Rejected.new(input.row, message["reason"].to_sym, time)
        end
      end

      # Records acks and fails. Inputs that failed together are retried one by one, to find the one that caused the
      # error.
      def conclude(message)
        inputs = inputs_in(message["ids"])
        together = message["error"] && inputs.size > 1
        inputs.reject(&:outcome).each do |input|
          input.outcome = together ? :retry : message["command"].to_sym
          input.error = message["error"]
        end
      end

      def inputs_in(ranges) = ranges.each_slice(2).flat_map { |first, count| @deliveries[first, count] }

      def unpack(message)
        anchors = message["anchors"].zip(message["counts"]).flat_map do |anchor, count|
          ranges = anchor.is_a?(Integer) ? [anchor, 1] : anchor
          [ranges && inputs_in(ranges).map(&:row)] * count
        end
        super.zip(anchors).map { |emit, rows| emit.tap { emit.anchors = rows } }
      end
    end
  end
end
