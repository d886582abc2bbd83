# frozen_string_literal: true

require "minitest/autorun"
require_relative "../lib/polybolt/testing"

class HarnessCase < Minitest::Test
  def harness(base = Polybolt::Bolt, inputs: %w[item], outputs: %w[value], **options, &body)
    Polybolt::Testing::BoltHarness.new(Class.new(base, &body).new, inputs: inputs, outputs: outputs, **options)
  end
end

class HarnessTest < HarnessCase
  def test_a_failure_drops_emits_and_rolls_state_back
    bolt = harness(conf: { step: 2 }) do
      def process(tup)
        log("saw #{tup[0]}")
        emit([state[:sum] = state.fetch(:sum, 0) + conf["step"]])
        emit([Time.now]) if tup[0] == :bad.name
      end
    end

    assert_equal [[2], [4]], bolt.feed(["a"], [:bad], ["b"])
    assert_equal [{ sum: 4 }, [["a"], ["b"]], [["b"]]], [bolt.state, bolt.acked, bolt.emits.last.anchors]
    assert_match(/field "value" holds a value of class Time/, bolt.failed.first.error)
    assert_equal [:info, "saw a"], bolt.logs.first.to_a
    assert_equal [[6]], bolt.restart(bolt.component.class.new).feed(["c"])
  end

  def test_times_are_keys_of_timers_and_windows_across_a_restart
    bolt = harness(Polybolt::WindowBolt) do
      def window = Polybolt::WindowBolt::Tumbling.new(10)
      def key(tup) = Time.at(tup[0], in: "+02:00").tap { |time| set_timer(["shop", time], after: 1) }
      def start = 0
      def fold(count, _tup) = count + 1
      def on_timer((_, time), _due) = emit([time.hour])
      def result(window, count) = emit([[window.key.hour, count]])
    end
    bolt.feed([0])
    bolt.restart(bolt.component.class.new).feed([0])

    assert_equal [[2], [[2, 2]]], bolt.advance(10)
  end

  def test_a_batch_is_retried_to_find_the_culprit
    [true, false].each do |stateful|
      bolt = harness do
        define_method(:process_many) do |batch|
          state[:n] = state.fetch(:n, 0) + batch.size if stateful
          emit_columns(batch.column(0).map { |number| 6 / number })
        end
      end

      assert_equal [[6], [3]], bolt.feed([1], [0], [2])
      assert_equal [[[0]], stateful ? { n: 2 } : {}], [bolt.failed.map(&:row), bolt.state]
    end
  end

  def test_held_tuples_and_hooks
    bolt = harness do
      def auto_ack = false
      def process(tup) = (@held ||= []) << tup
      def process_tick = raise("no tick")
      def finish = emit(["end"])

      def flush
        emit([@held.size], anchors: @held)
        @held.each { |tup| ack(tup) }.clear
      end
    end
    bolt.feed([1], [2])

    assert_equal [[1], [2]], bolt.held
    assert_match(/no tick/, assert_raises(Polybolt::Testing::HookError) { bolt.tick }.message)
    assert_equal [[[2], ["end"]], [[[1], [2]], nil], []], [bolt.finish, bolt.emits.map(&:anchors), bolt.held]
  end

  def test_an_ack_by_hand_keeps_the_emits_before_it
    bolt = harness do
      def process(tup)
        emit(["kept"])
        ack(tup)
        emit(["dropped"])
        raise "afterwards"
      end
    end

    assert_equal [[["kept"]], [[1]], 1], [bolt.feed([1]), bolt.acked, bolt.errors.size]
  end

  def test_a_spout_resumes_and_hears_outcomes
    numbers = Class.new(Polybolt::Spout) do
      def fail(id) = emit([-id])

      def next_tuple
        return done if state[:n] == 3

        emit([state[:n] = state.fetch(:n, 0) + 1], id: state[:n])
      end
    end
    numbers.new.run
    spout = Polybolt::Testing::SpoutHarness.new(numbers.new, outputs: %w[n])

    assert_equal [[[1], [2]], [[-2]], { n: 2 }], [spout.take(2), spout.fail(spout.emits.last), spout.state]
    assert_equal [[[3]], true], [spout.restart(numbers.new).take(5), spout.done?]
  end
end
