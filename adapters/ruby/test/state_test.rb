# frozen_string_literal: true

require "date"
require "set"
require_relative "host"
require_relative "../lib/polybolt/errors"
require_relative "../lib/polybolt/codec"
require_relative "../lib/polybolt/report"
require_relative "../lib/polybolt/state/state_store"

class StateMapTest < Minitest::Test
  Point = Struct.new(:x, :tags)
  KEYS = ["a", "é", "#t", "1", 1, 1.0, 2**70, :a, nil, false, "\xFF".b, "é".encode("ISO-8859-1"), ["a", [1]], [],
          Date.new(2026, 3, 1), ["a", Date.new(2026, 3, 1)], DateTime.new(2026, 3, 1, 0, 0, 1.5r, "+02:00"),
          Time.at(1.5, in: "+02:00"), Time.at(1.5, in: "UTC")].freeze

  def setup
    @owner = Object.new
    @store = Polybolt::State::StateStore.new(@owner)
    @state = @store.state
    @stored = {}
  end

  def checkpoint
    entries = JSON.parse(JSON.generate(@store.save.flat_map { |message| message["entries"] }))
    @store.release
    @stored = @stored.merge(entries.each_slice(2).to_h).compact
    entries
  end

  def roll_back = @store.restore([], [])
  def reloaded = Polybolt::State::StateStore.new(nil).tap { |store| store.restore(@stored.flatten, []) }.state.to_h

  def test_it_agrees_with_a_hash_through_checkpoints_and_rollbacks
    random = Random.new(1)
    model = {}
    saved = Marshal.dump(model)
    4000.times do |step|
      key = KEYS.sample(random: random)
      value = [step, nil, false, 0.5, [step], Set[step], Point.new(step, [])].sample(random: random)
      change = [->(map) { map[key] = value.dup }, ->(map) { map.delete(key) }, ->(map) { map.fetch(key, :none) },
                ->(map) { map[key].is_a?(Array) && (map[key] << step) }, ->(map) { map.key?(key) },
                ->(map) { map.each_value { |item| item.x += 1 if item.is_a?(Point) }.size }].sample(random: random)

      assert_equal [change.call(model), model.size], [change.call(@state), @state.size]
      case random.rand(12)
      when 0
        checkpoint
        saved = Marshal.dump(model)

        assert_equal model, reloaded
      when 1
        roll_back
        model = Marshal.load(saved) # rubocop:disable Security/MarshalLoad

        assert_equal model, @state.to_h
      end
    end
  end

  def test_dates_and_times_come_back_as_they_were_and_can_be_removed_by_a_restore
    keys = [Date.new(2026, 3, 1), Date.new(1500, 1, 1, Date::GREGORIAN), DateTime.new(2026, 3, 1, 0, 0, 1.5r, "+02:00"),
            ["shop", Time.at(1, 5, :nsec, in: "+02:00")], Time.at(0.1).utc]
    keys.each { |key| @state[key] = 1 }
    entries = checkpoint

    assert_equal keys.inspect, reloaded.keys.inspect
    @store.restore(entries.each_slice(2).flat_map { |key, _| [key, nil] }, [])

    assert_empty @state
  end

  def test_a_tuple_is_saved_without_its_batch
    input_batch = Polybolt::InputBatch.new(Polybolt::Source.new("up", "default", %w[word]), 2, 7, 1)
    @state["last"] = Polybolt::Tuple.new(["x" * 1000, "kept"], 1, input_batch)

    assert_operator checkpoint.last.size, :<, 200
    assert_equal(["kept", "up", 8], reloaded["last"].then { |tup| [tup[:word], tup.component, tup.id] })
  end

  def test_the_other_methods_of_a_hash
    [->(map) { map.delete_if { |_, n| n > 1 } }, ->(map) { map.transform_values!(&:succ) }, :clear.to_proc,
     ->(map) { map.update("a" => 5) { |_, old, new| old + new } }, ->(map) { map.max_by { |_, n| n } },
     ->(map) { map.select { |_, n| n.odd? } }, ->(map) { map.sum { |_, n| n } }, :shift.to_proc, :to_a.to_proc,
     ->(map) { map.slice("b", "c") }, ->(map) { map.tap { map.default = 0 }["c"] += 1 }].each do |call|
      setup
      model = { "a" => 1, "b" => 2 }
      @state.replace(model)
      checkpoint

      assert_equal [call.call(model), model], [call.call(@state), @state.to_h]
    end
  end

  def test_only_changes_are_sent
    @state.update("read" => [1], "changed" => 1, "gone" => 1, "untouched" => 1)
    checkpoint
    @state["changed"] += @state["read"].first
    @state.delete("gone")

    assert_equal ["sgone", nil, "schanged", "i2"], checkpoint
  end

  def test_references_from_prepare_stay_good
    tags = (@state[:point] = Point.new(0, Set[])).tags
    @store.prepared
    checkpoint
    tags << 1
    checkpoint
    tags << 2
    roll_back
    tags << 3
    checkpoint

    assert_equal Set[1, 3], reloaded[:point].tags
  end

  def test_a_memoized_reference_is_saved_and_made_again_after_a_rollback
    @owner.define_singleton_method(:seen) { |state| @seen ||= state[:seen] ||= [] }
    @owner.seen(@state) << :lost
    roll_back
    2.times do |number|
      @owner.seen(@state) << number
      checkpoint
    end

    assert_equal({ seen: [0, 1] }, reloaded)
  end

  def test_refusals_name_the_key
    assert_match(/\{\} cannot be a key/, assert_raises(Polybolt::Error) { @state[{}] = 1 }.message)
    assert_empty @state
    @state["hook"] = -> {}

    assert_match(/state key "hook"/, assert_raises(Polybolt::Error) { checkpoint }.message)
    assert_match(/--fresh/, assert_raises(Polybolt::Error) { @store.restore(%w[sa ?], []) }.message)
  end

  def test_a_large_set_of_changes_is_split
    3.times { |number| @state[number] = "x" * 1_000_000 }

    assert_equal([true, true, false], @store.save.map { |message| message["more"] })
  end
end

class StateWireTest < AdapterTest
  STATE = { terms: { features: ["state"] } }.freeze

  each_codec "a bolt announces, checkpoints and rolls back" do |codec|
    host = bolt("def process(tup) = emit([state[tup[0]] = state.fetch(tup[0], 0) + 1])", codec, **STATE)

    assert_equal %w[state emit ack sync], commands(host.deliver(%w[a é]))
    assert_equal %w[sa i1 sé i1], host.request("checkpoint").first["entries"]
    host.deliver(%w[a], id: 3)
    host.request("restore", entries: %w[sb i7])

    assert_equal [2, 8], values(host.deliver(%w[a b], id: 4))
  end

  def test_a_spouts_emits_wait_for_its_state
    host = spout(<<~RUBY, **STATE)
      def next_tuple
        state[:n] = 0
        5000.times { emit([state[:n] += 1]) }
        waiting {}
        emit([0])
        exit
      end
    RUBY
    host.post({ command: "next", count: 1 })
    messages = host.through("waiting")

    assert_equal [%w[state emit state waiting], %w[:sn i5000]], [commands(messages), messages[2]["entries"]]
    assert_raises(RuntimeError) { host.receive }
  end

  def test_an_endless_call_with_state_is_told_to_return
    host = spout("def next_tuple = (state; emit([1]) while true)", **STATE)
    messages = host.request("next", count: 1)

    assert_equal(1_000_000, only("emit", messages).sum { |emit| emit["count"] })
    assert_includes messages.last["error"], "return now and then"
  end

  def test_time_is_refused_where_state_is_not_saved
    assert_match(/Subject uses timers/, bolt("def on_timer(*) = nil", nil).receive["msg"])
    assert_match(/Subject uses windows/, component("WindowBolt", "", nil).receive["msg"])
  end

  def test_syncs_carry_times_and_the_profile
    host = bolt("def process(_) = set_timer(1, after: 600)\ndef on_timer(*) = nil",
                terms: { features: ["state"], profile: true })
    sync = host.deliver([1]).last

    assert_includes 500..600, sync["timer_in"]
    assert_equal([true, true], sync["profile"].values_at("user", "codec").map(&:positive?))
  end
end
