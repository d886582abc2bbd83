# frozen_string_literal: true

# The program through which `polybolt conform` drives this adapter: see protocol/testee.md.

require "date"
require_relative "../lib/polybolt"

# Converts a value to and from its description: a list of ASCII text that gives the value's type and contents.
module Description
  class << self
    def of(value)
      case value
      when nil then ["null"]
      when true, false then ["bool", value.to_s]
      when Integer then ["int", value.to_s]
      when Float then ["float", hex([value].pack("G"))]
      when String then [kind(value), hex(value)]
      when Array then ["list", *value.map { |item| of(item) }]
      when Hash then ["map", *value.flat_map { |key, item| [hex(key), of(item)] }]
      end
    end

    def build(description)
      case description
      in ["null"] then nil
      in ["bool", word] then word == "true"
      in ["int", digits] then Integer(digits, 10)
      in ["float", bits] then bytes(bits).unpack1("G")
      in ["text", digits] then text(digits)
      in ["bytes", digits] then bytes(digits)
      in ["list", *items] then items.map { |item| build(item) }
      in ["map", *entries] then entries.each_slice(2).to_h { |key, item| [text(key), build(item)] }
      end
    end

    private

    def kind(string) = string.encoding == Encoding::BINARY ? "bytes" : "text"
    def hex(string) = string.unpack1("H*")
    def bytes(digits) = [digits].pack("H*")
    def text(digits) = bytes(digits).force_encoding(Encoding::UTF_8)
  end
end

# The hooks and test steps that spouts and bolts share. A step is an action that a conformance case asks for.
module Steps
  LEVELS = %i[trace debug info warn error].freeze

  def prepare(_conf, _context) = hook("prepare")
  def close = hook("close")

  private

  def hook(name) = perform(conf["testee.#{name}"] || [])

  def perform(steps)
    steps.each { |name, *arguments| send("step_#{name.tr("-", "_")}", *arguments) }
  end

  def step_emit(stream, values) = emit(values, stream: (stream unless stream == "default"))
  def step_emit_named(stream, named) = emit(named, stream: stream)
  def step_direct(stream, values, task) = emit(values, stream: stream, direct_task: task)
  def step_task_ids(value) = emit([emit([value], need_task_ids: true)])
  def step_describe(value) = emit([Description.of(value)])
  def step_build(description) = emit([Description.build(description)])
  def step_conf(key) = emit([conf[key]])
  def step_whoami = emit([[component_name, task_id]])
  def step_log(level, text) = log(text, level: LEVELS.fetch(level))
  def step_metric(name, value) = report_metric(name, value)
  def step_raise(text) = raise(text)
  def step_exit(status) = exit(status)
  def step_print(text) = print(text)
  def step_stderr(text) = $stderr.write(text)
  def step_shell(script) = system("sh", "-c", script)
  def step_sleep(milliseconds) = sleep(milliseconds / 1000.0)
  def step_count(count) = count.times { |number| emit([number]) }
  def step_foreign = emit([-> {}])
  def step_state = state.store("used", true)

  def step_set(key, value) = state.store(key, value)
  def step_delete(key) = state.delete(key)
  def step_get(key) = emit([state[key]])
  def step_append(key, value) = (state[key] ||= []).push(value)
  def step_size = emit([state.size])
  def step_days = emit([state.map { |(_, day), count| [day.iso8601, count] }.sort])

  def step_count_day(day)
    key = ["day", Date.iso8601(day)]
    state[key] = state.fetch(key, 0) + 1
  end

  def step_mutate
    list = ["before"]
    emit([list])
    list.replace(["after"])
  end
end

# The base class of the test bolts, with the steps (actions of a conformance case) that only a bolt can run.
class StepBolt < Polybolt::Bolt
  include Steps

  def process_tick = hook("tick")

  private

  def held = @held ||= []
  def input = Thread.current[:input]

  def run_steps(tup)
    Thread.current[:input] = tup
    perform(tup[0])
  end

  def step_untracked(value) = emit([value], anchors: [])
  def step_input = emit([[input.component, input.stream, input.task, input.values.drop(1)]])
  def step_ack = ack(input)
  def step_fail = fail(input)
  def step_hold = held.push(input)
  def step_emit_held(value) = emit([value], anchors: held)
  def step_ack_held = held.each { |tup| ack(tup) }.clear
  def step_fail_held = held.each { |tup| fail(tup) }.clear
  def step_timer(key, time) = set_timer(key, at: time)
  def step_timer_after(key, seconds) = set_timer(key, after: seconds)
  def step_cancel(key) = cancel_timer(key)
end

# A bolt that runs the test steps which are listed in the first value of each input.
class Bolt < StepBolt
  def process(tup) = run_steps(tup)

  # Defines `on_timer` on this object only, and then prepares as usual. If the class defined `on_timer`, the bolt would
  # be refused on the classic protocol and under `concurrency`.
  def prepare(conf, context)
    define_singleton_method(:on_timer) { |key, time| emit([["timer", key, time]]) }
    super
  end
end

# A Bolt on event time. A tuple's second value is its time.
class EventBolt < Bolt
  def event_time(tup) = tup[1]
end

# A bolt that takes whole batches. It emits each batch's size, and then runs the test steps of each tuple.
class ManyBolt < StepBolt
  def process_many(batch)
    emit([batch.size])
    batch.each { |tup| run_steps(tup) }
    emit_columns(batch.column(conf["testee.column"])) if conf["testee.column"]
  end
end

# A ManyBolt on event time. A tuple's second value is its time.
class EventManyBolt < ManyBolt
  def event_time(tup) = tup[1]
end

# A window bolt without `merge`. A window's result lists the third value of each of its tuples.
class NoMergeWindowBolt < Polybolt::WindowBolt
  def prepare(conf, _context)
    settings = conf.fetch("testee.window")
    self.window = shape(settings)
    self.lateness, self.late_stream, self.early = settings.values_at("lateness", "late_stream", "early")
    define_singleton_method(:event_time) { |tup| tup[1] } if settings["event_time"]
  end

  def key(tup) = tup[0]
  def start = []

  def fold(values, tup)
    raise "fold-raises" if tup[2] == "fold-raises"

    values << tup[2] unless tup[2] == "fold-returns-nothing"
  end

  def result(window, values)
    conf["testee.window"]["result_sleep"]&.then { |milliseconds| sleep(milliseconds / 1000.0) }
    emit([[*window, values]])
    values.clear if window.final
  end

  private

  def shape(settings)
    case settings["kind"]
    when "tumbling" then Tumbling.new(settings["length"], count: settings["count"])
    when "sliding" then Sliding.new(settings["length"], count: settings["count"], every: settings["every"])
    when "session" then Session.new(settings["gap"])
    end
  end
end

# Adds to NoMergeWindowBolt a `merge` that changes both of its arguments.
class WindowBolt < NoMergeWindowBolt
  def merge(earlier, later) = (earlier.concat(later.slice!(0..)) unless later.include?("merge-returns-nothing"))
end

# A window bolt that sets a timer with each result.
class TimerWindowBolt < WindowBolt
  def result(window, values)
    super
    set_timer("result", after: conf["testee.window"]["timer_after"])
  end

  def on_timer(key, time) = emit([["timer", key, time]])
end

# A Bolt with automatic acking off, which also runs test steps in `flush` and `finish`.
class ManualBolt < Bolt
  def auto_ack = false
  def flush = hook("flush")
  def finish = hook("finish")
end

# A spout that runs the next list of test steps from the setting `testee.next` in each call of `next_tuple`.
class Spout < Polybolt::Spout
  include Steps

  def next_tuple
    @turns ||= (conf["testee.next"] || []).dup
    perform(@turns.shift || [])
  end

  def activate = hook("activate")
  def deactivate = hook("deactivate")

  private

  def step_untracked(value) = emit([value], tracked: false)
  def step_emit_id(id, value) = emit([value], id: id)
  def step_done = done
  def step_wait(milliseconds) = waiting { step_sleep(milliseconds) }
end

# A Spout that also defines `ack` and `fail`, and emits a tuple to report each call of them.
class ReliableSpout < Spout
  def ack(id) = outcome("ack", id)
  def fail(id) = outcome("fail", id)

  private

  def outcome(name, id)
    step_untracked([name, id])
    hook(name)
  end
end

if ARGV.last == "declare"
  puts '{"levels":["classic","batch","msgpack","state","event-time"],"lacks":[]}'
else
  roles = { "bolt" => Bolt, "manual-bolt" => ManualBolt, "event-bolt" => EventBolt, "many-bolt" => ManyBolt,
            "event-many-bolt" => EventManyBolt, "no-merge-window-bolt" => NoMergeWindowBolt,
            "window-bolt" => WindowBolt, "timer-window-bolt" => TimerWindowBolt, "spout" => Spout,
            "reliable-spout" => ReliableSpout }
  roles.fetch(ARGV.last).new.run
end
