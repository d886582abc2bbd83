require "polybolt"
require "set"

Account = Struct.new(:owner, :balance)

KEYS = ["word", "", "żółw 🐢", "7", 7, -(2**70), 2.5, 7.0, Float::INFINITY, true, false, nil, :word, "\x00\xff".b,
        "é".encode("ISO-8859-1"), ["a", 1], [[:b], nil]].freeze
VALUES = [7, 2**70, 1.0, -0.0, Float::NAN, true, nil, "żółw 🐢\n", "\x00\xff".b, :word, [1, [2.0]],
          { "b" => 1, b: 2, 3 => nil }, Set[1, 2], 1..3, Rational(1, 3), Time.utc(2020, 2, 29, 12, 0, 0, 5),
          Account.new("Ada", 1.5)].freeze

def describe(value) = value.is_a?(String) ? "#{value.inspect} in #{value.encoding}" : value.inspect

class Numbers < Polybolt::Spout
  def next_tuple
    if state.fetch(:last, 0) < Integer(ENV.fetch("LAST_NUMBER"))
      state[:last] = state.fetch(:last, 0) + 1
      emit([state[:last], "\x00\xff".b])
    elsif ENV.key?("COMPLETE")
      done
    end
  end
end

class Ledger < Polybolt::Bolt
  def process(tup)
    raise "the amount is too large" if ENV.key?("BROKEN") && tup["amount"] > 3

    KEYS.each { |key| state[key] = state.fetch(key, 0) + tup["amount"] }
    emit([tup["amount"], tup["note"]])
  end

  def finish
    state.each { |key, total| emit([KEYS.index { |known| known.eql?(key) } || describe(key), total], stream: "totals") }
  end
end

class Values < Polybolt::Bolt
  def process(tup)
    VALUES.each_with_index { |value, index| state[index] = value } if tup["amount"] == 1
  end

  def finish
    state.each { |index, value| emit([index, describe(value) == describe(VALUES[index]) ? "intact" : describe(value)]) }
  end
end

class Reminders < Polybolt::Bolt
  def process(tup) = tup["at"] ? set_timer(tup["key"], at: tup["at"]) : cancel_timer(tup["key"])
  def on_timer(key, time) = emit([key, time])
end

class Deadlines < Polybolt::Bolt
  def event_time(tup) = tup["time"]
  def process(tup) = set_timer([tup["key"], tup["id"]], after: 30.5)
  def on_timer(key, time) = emit([key, time])
end

class Windows < Polybolt::WindowBolt
  WINDOWS = {
    "tumbling" => Tumbling.new(10),
    "sliding" => Sliding.new(20, 10),
    "session" => Session.new(10),
    "tumbling-count" => Tumbling.new(count: 3),
    "sliding-count" => Sliding.new(count: 4, every: 2),
    "wall-clock" => Tumbling.new(4_000_000_000)
  }.freeze

  def window = WINDOWS.fetch(ARGV[1])
  def key(tup) = tup["key"]
  def start = []
  def fold(ids, tup) = ids + [tup["id"]]
  def result(window, ids) = emit([ARGV[1], window.key, ids.sort])
end

class EventWindows < Windows
  def lateness = 20
  def late_stream = "late"
  def event_time(tup) = tup["time"]
  def merge(earlier, later) = earlier + later
  def result(window, ids) = emit([ARGV[1], window.key, ids.sort, window.start, window.end])
end

Object.const_get(ARGV[0]).new.run
