# frozen_string_literal: true

require_relative "../batch/accepted_offer"
require_relative "../outputs"
require_relative "loopback_channel"

module Polybolt
  module Testing
    # A hook other than `process` raised, or the component exited. The message is its backtrace.
    class HookError < Error; end

    # One emitted tuple. For a bolt, `anchors` lists the values of each input that the tuple is anchored to. It is empty
    # if the tuple is untracked, and nil if the tuple is a new root. For a spout, `replay` says who replays the tuple
    # (:host, :spout or :none), and `id` is the number by which the harness acks or fails it.
    Emitted = Struct.new(:row, :stream, :direct_task, :anchors, :replay, :id, keyword_init: true)

    Log = Struct.new(:level, :message)

    # Acts as the host for one component in a unit test.
    class Harness
      OFFER = { "features" => %w[state event-time] }.freeze

      # `now` is the wall clock of timers and windows, in seconds.
      attr_reader :component, :now

      # `outputs` is a list of fields, or a Hash from stream name to fields. `task_ids` is what an emit with
      # `need_task_ids` returns.
      def initialize(component, outputs: [], conf: {}, context: {}, task_ids: [2], now: 0, timezone: nil)
        @channel = LoopbackChannel.new(task_ids)
        @conf = @channel.round_trip(conf)
        basics = { "componentid" => component.class.name || "component", "taskid" => 1 }
        @context = @channel.round_trip(basics.merge("stream->outputfields" => by_stream(outputs)).merge(context))
        @now = now.to_r
        @offer = OFFER.merge("timezone" => timezone)
        @stored = {}
        @emits = []
        @reports = Hash.new { |reports, command| reports[command] = [] }
        start(component)
      end

      # Returns every tuple that has been emitted so far, on any stream.
      def emits = collect.then { @emits.dup }

      # Returns the values of every tuple that has been emitted so far on one stream.
      def emitted(stream = DEFAULT_STREAM) = rows(emits, stream)

      def logs = reports("log").map { |log| Log.new(Report::LEVELS[log["level"]], log["msg"]) }
      def errors = reports("error").map { |error| error["msg"] }
      def metrics = reports("metrics").map { |metric| [metric["name"], Escape.resolve(metric["params"])] }

      # Returns the saved state as a Hash. This is what a new process would find in `state`.
      def state
        collect
        require_relative "../state/state_store"
        State::StateStore.new(nil).tap { |state_store| state_store.restore(@stored.flatten, []) }.state.to_hash
      end

      # Replaces the component with a new one that resumes from the saved state, as after a crash.
      def restart(component)
        collect
        start(component)
        self
      end

      def close
        @driver.close&.then { |error| raise HookError, error }
      end

      private

      def start(component)
        @component = component
        accepted = Batch::AcceptedOffer.new(component, @offer, -> { @now })
        @driver = accepted.driver(@channel, @conf, @context)
        component.__send__(:polybolt_attach, @driver)
        request("restore", "entries" => @stored.flatten) unless @stored.empty?
        request("prepare")
      end

      def by_stream(fields) = fields.is_a?(Hash) ? fields : { DEFAULT_STREAM => fields }
      def rows(emits, stream) = emits.select { |emit| emit.stream == stream.to_s }.map(&:row)
      def reports(command) = collect.then { @reports[command] }

      # Runs the block, and returns the values that it made the component emit on the default stream.
      def new_rows
        before = emits.size
        yield
        rows(emits.drop(before), DEFAULT_STREAM)
      end

      def request(command, keys = {})
        @driver.answer(keys.merge("command" => command))
        collect
        raise HookError, @sync["error"] if @sync["error"]
      rescue SystemExit => e
        raise HookError, "the component exited with status #{e.status}: #{e.message}"
      end

      def collect = @channel.take.each { |message| receive(message) }

      def receive(message)
        case message["command"]
        when "sync" then @sync = message
        when "emit" then @emits.concat(unpack(message))
        when "state" then message["entries"]&.each_slice(2) do |key, text|
                            text ? @stored[key] = text : @stored.delete(key)
                          end
        else @reports[message["command"]] << message
        end
      end

      def unpack(message)
        width = message["values"].size / message["count"]
        Array.new(message["count"]) do |index|
          Emitted.new(row: message["values"][index * width, width], stream: message["stream"],
                      direct_task: message["task"])
        end
      end
    end
  end
end
