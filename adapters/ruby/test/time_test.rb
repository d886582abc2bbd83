# frozen_string_literal: true

require_relative "harness_test"

class TimerTest < HarnessCase
  class Reminder < Polybolt::Bolt
    def on_timer(key, time) = emit([[key, time]])

    def process(tup)
      tup[1] ? set_timer(tup[0], after: tup[1].abs) : cancel_timer(tup[0])
      raise "undo it" if tup[1]&.negative?
    end
  end

  def test_wall_clock_timers_move_roll_back_and_survive_a_restart
    bolt = harness(Reminder, inputs: %w[key seconds])
    bolt.feed(["later", 1], ["sooner", 9], ["cancelled", 1], ["kept", 3], ["last", 99])
    bolt.feed(["later", 4], ["sooner", 0.5], ["cancelled", nil], ["kept", -1], ["undone", -1])

    assert_equal [[["sooner", 0.5]], [["kept", 3]]], bolt.advance(3)
    assert_equal [[["later", 4]]], bolt.restart(Reminder.new).advance(10)
    assert_equal [[["last", 99]]], bolt.finish
  end

  def test_timers_fire_in_order
    bolt = harness(Reminder, inputs: %w[key seconds])
    bolt.feed(*(1..100).to_a.shuffle(random: Random.new(1)).map { |number| [number, number] })

    assert_equal((1..100).to_a, bolt.advance(100).map { |((key, _time))| key })
  end

  def test_event_time_timers_follow_the_watermark_and_end_with_the_input
    bolt = harness(Reminder, inputs: %w[key seconds time]) do
      def lateness = 2
      def event_time(tup) = Time.at(tup["time"])
      def on_timer(key, time) = super.then { set_timer(key, after: 100) }
      def finish = emit(["end"])
    end

    assert_empty bolt.feed(["a", 5, 10], ["b", 5, 16])
    assert_equal [[["a", 15]]], bolt.feed(["b", 5, 17])
    assert_equal [[["b", 22]], [["a", 115]], [["b", 122]], ["end"]], bolt.finish.values_at(0, 1, 2, -1)
    assert_match(/will not fire/, bolt.logs.last.message)
  end
end

class WindowTest < HarnessCase
  class Lists < Polybolt::WindowBolt
    def key(tup) = tup["key"]
    def start = []
    def fold(times, tup) = times << tup["time"]
    def merge(earlier, later) = earlier + later
    def result(window, times) = emit([*window, times])
  end

  def windows(shape, event_time: true, **settings)
    outputs = { default: %w[key start end final times], late: %w[key time] }
    harness(Lists, inputs: %w[key time], outputs: outputs) do
      settings.merge(window: shape).each { |name, value| define_method(name) { value } }
      define_method(:event_time) { |tup| tup["time"] } if event_time
    end
  end

  def feed(bolt, *times) = bolt.feed(*times.map { |time| ["k", time] }).map { |row| row.drop(1) }

  def test_tenths_of_a_second_do_not_drift
    bolt = windows(Lists::Tumbling.new(0.1))

    assert_equal [[0.3, 0.4, true, [0.3]], [0.9, 1, true, [0.95]]], feed(bolt, 0.95, 0.3, 1)
    assert_equal [["k", 1, 1.1, true, [1]]], bolt.finish
  end

  def test_sliding_windows_and_late_tuples
    bolt = windows(Lists::Sliding.new(10, 5), late_stream: "late")

    assert_equal [[-5, 5, true, [1]], [0, 10, true, [1, 7]]], feed(bolt, 1, 7, 10)
    feed(bolt, 9)

    assert_equal [["k", 9]], bolt.emitted("late")
    assert_equal([[7, 10], [10]], bolt.restart(bolt.component.class.new).finish.map(&:last))
  end

  def test_a_late_tuple_is_rejected_without_a_late_stream
    bolt = windows(Lists::Tumbling.new(10))
    [20, 3].each { |time| feed(bolt, time) }
    bolt.feed(["k", 21], ["k", 99], max_time: 50)

    assert_equal [[["k", 3], :late, 3], [["k", 99], :future, 99]], bolt.rejected.map(&:to_a)
    assert_match(/reason late.*time is 3/, bolt.failed.first.error)
    assert_equal [["k", 20, 30, true, [20, 21]]], bolt.finish
  end

  def test_sessions_merge_but_do_not_touch
    bolt = windows(Lists::Session.new(10), lateness: 100)
    feed(bolt, 15, 0, 25, 8)

    assert_equal [["k", 0, 25, true, [0, 15, 8]]], bolt.watermark(25)
    assert_equal [["k", 25, 35, true, [25]]], bolt.finish
  end

  def test_count_windows_close_when_full_and_at_the_end
    bolt = windows(Lists::Sliding.new(count: 3, every: 2), event_time: false)

    assert_equal [[0, 3, true, [1, 2, 3]]], feed(bolt, 1, 2, 3, 4)
    assert_equal [[["k", 3]], [["k", 2, 5, true, [3, 4]]]], [bolt.emits.first.anchors, bolt.finish]
  end

  def test_wall_clock_windows_give_early_results
    bolt = windows(Lists::Session.new(10), event_time: false, early: 2)
    feed(bolt, 1)
    bolt.advance(1)
    feed(bolt, 2)

    assert_equal [["k", 0, 11, false, [1, 2]], ["k", 0, 11, true, [1, 2]]], bolt.advance(10)
  end

  def test_a_missing_hook_is_refused_at_the_start
    error = assert_raises(Polybolt::Error) do
      harness(Polybolt::WindowBolt, inputs: %w[key]) do
        def window = Lists::Tumbling.new(1)
        def start = 0
      end
    end

    assert_match(/must define fold and result/, error.message)
  end

  def test_bad_settings_are_refused_at_the_start
    assert_match(/has no window/, assert_raises(Polybolt::Error) { windows(nil) }.message)
    error = assert_raises(Polybolt::Error) { windows(Lists::Session.new(1), late_stream: "x") }

    assert_match(/"x" is not declared/, error.message)
    assert_match(/more than 0/, assert_raises(Polybolt::Error) { Lists::Tumbling.new(0) }.message)
  end
end
