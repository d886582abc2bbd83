# frozen_string_literal: true

require_relative "outputs"
require_relative "report"
require_relative "traits"

module Polybolt
  # Runs one component over one protocol. A subclass defines `answer(request)` and `send_gathered`.
  class Driver
    NO_DURABLE_STATE = "need a host that saves state; run it with `polybolt run`, not on Storm's protocol"

    attr_reader :conf, :context, :outputs

    def initialize(component, channel, conf, context)
      @component = component
      @traits = Traits.new(component)
      @channel = channel
      @conf = conf
      @context = context
      @outputs = Outputs.new(context, channel.codec.snapshot)
      @thread = Thread.current
      @lock = Mutex.new
    end

    def run
      start
      # `while true` is used instead of `loop`, because `loop` would end silently if a StopIteration reached it.
      answer(@channel.next_request) while true # rubocop:disable Style/InfiniteLoop
    rescue HostGone
      close&.then { |error| abort(error) }
    end

    # Runs the `close` hook. Returns the traceback if the hook raised.
    def close
      @channel.closing!
      run_hook(:close).tap { send_gathered }
    end

    # Returns the map for the component's `state`. By default it is a Hash that is not saved.
    def claim_state = {}

    def timer_service = raise(Error, "timers #{NO_DURABLE_STATE}")

    def log(message, level)
      tell(Report.log(message, level))
    end

    def report_error(error)
      tell(Report.error(error.is_a?(Exception) ? Report.traceback(error) : error.to_s))
    end

    def report_metric(name, value)
      tell(@outputs.metric(name, value))
    end

    private

    def start; end

    def tell(message)
      @channel.post(message)
      nil
    end

    def own_thread? = Thread.current == @thread

    # Runs a hook, which may be private. Returns its traceback if it raised.
    def attempt(hook, *arguments) = guarded { @component.__send__(hook, *arguments) }

    # Runs the block. Returns the traceback if the block raised, and otherwise nil.
    def guarded
      yield
      nil
    rescue Recoverable => e
      Report.traceback(e)
    end

    def run_hook(hook, *arguments) = attempt(hook, *arguments)

    # Runs the block, which sends an emit that asks for task ids, and returns those ids. The host does not reply to a
    # direct emit, because its one receiver is already known.
    def task_ids(emit, &block)
      return @channel.ask(&block) unless emit.task

      yield
      [emit.task]
    end

    def source_of(message)
      component, stream = message.values_at("comp", "stream")
      (@sources ||= {})[[component, stream]] ||=
        Source.new(component, stream, @context.dig("source->stream->fields", component, stream) || [])
    end
  end
end
