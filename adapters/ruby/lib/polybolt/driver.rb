# frozen_string_literal: true

require_relative "outputs"
require_relative "report"
require_relative "traits"

module Polybolt
  # Runs one component over one protocol. A subclass defines `answer(request)` and `send_gathered`.
  class Driver
    NO_DURABLE_STATE = "need a host that saves state; run it with `polybolt run`, not on Storm's protocol"

    attr_reader :conf, :context, :outputs

    def initialize(component, wire, conf, context)
      @component = component
      @traits = Traits.new(component)
      @wire = wire
      @conf = conf
      @context = context
      @outputs = Outputs.new(context, wire.framing.snapshot)
      @thread = Thread.current
      @lock = Mutex.new
    end

    def run
      start
      # Not `loop`, which would take a stray StopIteration for the end.
      answer(@wire.next_request) while true # rubocop:disable Style/InfiniteLoop
    rescue HostGone
      close&.then { |error| abort(error) }
    end

    # Returns the traceback if the hook raised.
    def close
      @wire.closing!
      run_hook(:close).tap { send_gathered }
    end

    # The map behind the component's `state`.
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
      @wire.post(message)
      nil
    end

    def own_thread? = Thread.current == @thread

    # Runs a hook, which may be private. Returns its traceback if it raised.
    def attempt(hook, *arguments) = guarded { @component.__send__(hook, *arguments) }

    # Returns the traceback if the block raised.
    def guarded
      yield
      nil
    rescue Recoverable => e
      Report.traceback(e)
    end

    def run_hook(hook, *arguments) = attempt(hook, *arguments)

    # Sends an emit that asks for task ids with the block, unless it is direct and so has no reply.
    def task_ids(emit, &block)
      return @wire.ask(&block) unless emit.task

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
