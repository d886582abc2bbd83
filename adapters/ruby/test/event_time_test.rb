# frozen_string_literal: true

require "date"
require_relative "harness_test"
require_relative "host"

class TimeFormsTest < HarnessCase
  # Returns the time that a timer gets when it is set to this value, or the error.
  def read(value, timezone = nil)
    bolt = harness(timezone: timezone) do
      define_method(:event_time) { |_tup| value }
      define_method(:process) { |_tup| [set_timer(1, after: 0), set_timer(2, at: value)] }
      def on_timer(_key, time) = emit([time])
    end
    times = bolt.feed([0]).flatten
    return bolt.failed.first.error if times.empty?

    assert_equal [times.first] * 2, times
    times.first
  end

  def test_accepted_forms
    ["2023-11-14T22:13:20Z", " 2023-11-14t22:13:20z\n", "2023-11-14 22:13:20", "2023-11-14T23:13:20+01",
     "2023-11-15T03:43:20+0530", "2023-11-14T18:43:20-03:30", "2023-11-14T22:13:19.9999996", "1700000000",
     "1700000000.0", Time.at(1_700_000_000), DateTime.new(2023, 11, 14, 23, 13, 20, "+01:00")].each do |value|
      assert_same 1_700_000_000, read(value), value.inspect
    end
    times = ["1970-01-01T00:01", "1970-01-01T00:00:01,25", "-1.5", "1970-01-02", Date.new(1970, 1, 3)]

    assert_equal([60, 1.25, -1.5, 86_400, 172_800], times.map { |value| read(value) })
  end

  def test_other_values_fail_the_tuple
    ["2023-02-29", "2023-13-01", "2023-11-00", "2023-11-14T24:00", "2023-11-14T22", "14.11.2023", "", "1e9", "\xFF",
     "2023-11-14T22:13+25:00", nil, true, Float::NAN].each do |value|
      assert_match(/event_time is #{Regexp.escape(value.inspect)}; give a number.*ISO 8601/, read(value))
    end
  end

  def test_local_times_around_a_change_of_the_clocks
    zone = ENV.fetch("TZ", "unset")
    { "2023-10-29 02:30" => "2023-10-29T00:30Z", "2023-10-29 03:00" => "2023-10-29T02:00Z",
      "2023-03-26 02:30" => "2023-03-26T01:30Z", "2023-03-26 03:00" => "2023-03-26T01:00Z",
      "2090-07-01" => "2090-06-30T22:00Z", Date.new(2023, 1, 2) => "2023-01-01T23:00Z" }.each do |local, utc|
      assert_equal read(utc), read(local, "Europe/Berlin"), local
    end

    assert_equal read("2023-11-05T05:30Z"), read("2023-11-05 01:30", "America/New_York")
    assert_equal zone, ENV.fetch("TZ", "unset")
  end

  def test_a_zone_that_the_machine_lacks_stops_the_start
    error = assert_raises(Polybolt::Testing::HookError) { read(1, "Mars/Olympus") }

    assert_match(%r{no data for the timezone "Mars/Olympus".*tzdata}, error.message)
  end
end

class EventTimeFeatureTest < AdapterTest
  TERMS = { features: %w[state event-time] }.freeze
  COUNT = <<~RUBY
    def event_time(tup) = tup[0]
    def key(_tup) = "a"
    def start = 0
    def fold(count, tup) = tup[0] == 1_700_000_001 ? raise("bad") : count + 1
    def merge(earlier, later) = earlier + later
    def result(window, count) = emit([[window.start, count]])
  RUBY

  def windows(shape, more = "", codec: "msgpack", terms: TERMS)
    component("WindowBolt", "#{COUNT}def window = #{shape}\n#{more}", codec, terms: terms)
  end

  def deliver(host, times, id: 1, **keys)
    host.post(host.tuples(times, id: id).merge(keys))
    host.through("sync")
  end

  def output_watermark(host, time, **keys) = host.request("watermark", time: time, **keys).last["output_watermark"]

  each_codec("rejections_are_sent_together") do |codec|
    host = windows("Tumbling.new(10)", codec: codec)
    host.request("watermark", time: 20)
    answer = deliver(host, [1, 2.5, 25, 1.7e18, 3, "1#{"0" * 30}", 100], max_time: 100)

    assert_equal [{ "command" => "fail", "ids" => [1, 2, 5, 1], "reason" => "late", "times" => [1, 2.5, 3] },
                  { "command" => "fail", "ids" => [4, 1, 6, 1], "reason" => "future", "times" => [1.7e18, 1e30] }],
                 only("fail", answer)
    assert_equal [[3, 7], 100], [ids("ack", answer), answer.last["event_time"]]
    assert_equal({ "command" => "sync" }, deliver(host, [101], id: 8, max_time: 100).last)
    assert_equal [9], ids("ack", deliver(host, [101], id: 9))
  end

  def test_without_the_feature_a_late_tuple_fails
    host = windows("Tumbling.new(10)", terms: { features: %w[state] })

    assert_equal [%w[state], nil], [host.reply["polybolt"]["features"], output_watermark(host, 20)]
    assert_match(/time is 3 and the watermark is 20.*lateness.*late_stream/, deliver(host, [3]).first["error"])
  end

  def test_process_many_does_not_get_tuples_from_the_future
    host = bolt(<<~RUBY, terms: TERMS)
      def event_time(tup) = tup[0]
      def process_many(batch) = emit([[batch.column(0), batch.map(&:id), batch[-1].id]])
    RUBY
    answer = deliver(host, [500, 1, 600, 2], max_time: 100)

    assert_equal [[[[1, 2], [2, 4], 4]], [[2, 1, 4, 1]]], [values(answer), anchors(answer)]
    assert_equal [[1, 3], [2, 4], 2], [ids("fail", answer), ids("ack", answer), answer.last["event_time"]]
    assert_equal %w[fail sync], commands(deliver(host, [500], id: 5, max_time: 100)) - ["progress"]
    assert_equal 7, output_watermark(host, 7)
  end

  def test_prepare_describes_the_bolt_and_late_tuples_are_counted
    host = launch(<<~RUBY, "json", terms: TERMS)
      require "polybolt"
      class Subject < Polybolt::WindowBolt
        #{COUNT}
        def window = Tumbling.new(10)
        def lateness = 0.5
        def late_stream = "default"
      end
      Subject.new.run
    RUBY

    assert_equal %w[state event-time], host.reply["polybolt"]["features"]
    assert_equal({ "windows" => true, "late_stream" => true, "lateness" => 0.5 },
                 host.request("prepare").last["on_event_time"])
    host.request("watermark", time: 20)

    assert_equal [2, nil], [deliver(host, [1, 2, 30]).last["late"], deliver(host, [31], id: 4).last["late"]]
  end

  def test_a_reset_lowers_the_saved_watermark
    host = windows("Sliding.new(60, 10)")

    assert_equal [950, 950], [output_watermark(host, 1000), output_watermark(host, 105)]
    host.request("checkpoint")

    assert_equal 50, output_watermark(host, 105, reset: true)
    host.request("checkpoint")
    host.request("restore", entries: [])

    assert_equal [1], ids("ack", deliver(host, [106]))
  end

  def test_the_output_watermark_waits_for_open_sessions
    host = windows("Session.new(10)")

    assert_equal 0, output_watermark(host, 0)
    deliver(host, [5, 12, 40])
    host.request("checkpoint")

    assert_equal([5, 30, 40], [20, 30, 45].map { |time| output_watermark(host, time) })
    host.request("restore", entries: [])

    assert_equal 5, output_watermark(host, 20)
  end

  def test_an_error_in_fold_names_the_windows
    { "Tumbling.new(20)" => "window from 1700000000 to 1700000020 (2023-11-14T22:13:20Z)",
      "Sliding.new(20, 10)" => "windows from 1699999990 to 1700000020 (2023-11-14T22:13:10Z)",
      "Session.new(5)" => "session at 1700000001 (2023-11-14T22:13:21Z)" }.each do |shape, text|
      lines = only("fail", deliver(windows(shape), [1_700_000_001])).first["error"].lines

      assert_match(/bad \(RuntimeError\)/, lines.first)
      assert_equal "The #{text} of key \"a\" will lack this tuple if it becomes a dead letter.", lines.last
    end
  end
end
