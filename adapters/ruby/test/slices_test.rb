# frozen_string_literal: true

require_relative "harness_test"

class SlicesTest < HarnessCase
  class Whole < Polybolt::WindowBolt
    def prepare(conf, _context)
      self.window = Sliding.new(*conf["sizes"])
      self.early = conf["early"]
      self.lateness = 4
    end

    def key(tup) = tup["key"]
    def start = { ids: [] }
    def fold(seen, tup) = seen.tap { seen[:ids] << tup["id"] }.tap { raise "bad" if tup["id"] % 17 == 16 }

    def result(window, seen)
      emit([[*window, seen[:ids].sort]])
      seen[:ids].clear if window.final
    end
  end

  module Merge
    def merge(earlier, later) = earlier.tap { earlier[:ids].concat(later[:ids].slice!(0..)) }
  end

  module EventTime
    def event_time(tup) = tup["time"]
  end

  def bolt_with(*modules) = Class.new(Whole) { modules.each { |hooks| include hooks } }.new

  def sliding(bolt, *sizes, early: nil)
    Polybolt::Testing::BoltHarness.new(bolt, inputs: %w[key time id], outputs: %w[result],
                                             conf: { sizes: sizes, early: early })
  end

  # Returns the results of each step of a random run. From the step `merge_from` on, the bolt has `merge`.
  def random_run(seed, sizes, clock, merge_from)
    random = Random.new(seed)
    bolt = sliding(bolt_with(*clock), *sizes, early: (2 if seed.odd?))
    time = -10
    steps = Array.new(80) do |id|
      bolt.restart(bolt_with(*clock, *(Merge if id >= merge_from))) if (id % 20).zero?
      time += [0, 0, 0.5, 1, 2, 3, 25].sample(random: random)
      results = bolt.feed([%w[a b].sample(random: random), time - random.rand(8), id])
      if random.rand(12).zero?
        results += bolt.advance(-3) if clock.empty?
        bolt.__send__(:step, "watermark", "time" => time -= 12, "reset" => true)
        bolt.instance_variable_set(:@event_time, nil)
      end
      results + bolt.advance(random.rand(2))
    end
    [*steps, bolt.finish].map { |results| results.sort_by(&:inspect) } << bolt.failed.map(&:row)
  end

  def test_results_are_the_same_as_without_merge
    [[10, 5], [10, 4], [7, 0.5], [6, 10]].product([[EventTime], []], [0, 1]).each_with_index do |(sizes, clock), seed|
      expected = random_run(seed, sizes, clock, 80)

      refute_empty expected[0...-1].flatten
      [0, 40].each { |from| assert_equal expected, random_run(seed, sizes, clock, from), "seed #{seed}" }
    end
  end

  def test_a_tuple_is_folded_once_and_slices_are_merged_in_order_of_time
    folds = 0
    hooks = Module.new do
      define_method(:fold) { |seen, tup| super(seen, tup).tap { folds += 1 } }
      def result(window, seen) = emit([[window.start, seen[:ids]]])
    end
    bolt = sliding(bolt_with(EventTime, Merge, hooks), 600, 1)
    bolt.feed(["a", 2, 2], ["a", 0, 0], ["a", 1, 1])
    results = bolt.finish.flatten(1).to_h

    assert_equal [3, 602, [0, 1, 2], [2]], [folds, results.size, results[0], results[2]]
  end

  def test_saved_slices_need_merge_until_their_last_window_has_closed
    bolt = sliding(bolt_with(EventTime, Merge), 10, 5)
    bolt.feed(["a", 1, 1])
    error = assert_raises(Polybolt::Testing::HookError) { bolt.restart(bolt_with(EventTime)) }

    assert_match(/slices of sliding windows.*define merge again.*--fresh/, error.message)
    assert_equal 2, bolt.restart(bolt_with(EventTime, Merge)).watermark(10).size
    assert_empty bolt.restart(bolt_with(EventTime)).finish
  end
end
