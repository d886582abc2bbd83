# frozen_string_literal: true

require "yaml"
require_relative "host"
require_relative "../lib/polybolt/indifferent_hash"

class MapsTest < AdapterTest
  ORDER = { "amount" => 5, "lines" => [{ "sku" => "a" }], "note" => nil }.freeze

  def order = Polybolt::IndifferentHash.wrap(Marshal.load(Marshal.dump(ORDER)))

  def feed(host, codec, value) = codec ? host.deliver([value]) : host.deliver_classic("1", [value])

  each_codec "both spellings of a key work at any depth", [*Host::CODECS, nil] do |codec|
    host = bolt(<<~RUBY, codec)
      def process(tup)
        case tup
        in { item: { amount:, lines: [{ sku: }] } }
          emit([[amount, sku, tup[:item][:amount], tup["item"]["lines"][0][:sku], tup.dig(:item, :lines, 0, :sku),
                 tup.to_h[:item].fetch(:amount), tup.fetch(:other, 0), tup.key?(:item), conf[:answer], tup[:item]]])
        end
      end
    RUBY

    assert_equal [[5, "a", 5, "a", "a", 5, 0, true, 42, ORDER]], values(feed(host, codec, ORDER))
  end

  def test_every_reader_takes_a_symbol
    map = order

    assert_equal [true, true, false, [5, nil], [5], ["amount", 5], [5]],
                 [map.key?(:note), map.include?(:amount), map.key?(:other), map.values_at(:amount, :other),
                  map.fetch_values(:amount), map.assoc(:amount), %i[amount].map(&map)]
    assert_equal :other, assert_raises(KeyError) { map.fetch(:other) }.key
  end

  def test_copies_keep_both_spellings
    map = order
    copies = [map.dup, map.to_h, map.merge(other: 1), map.slice(:amount), map.except(:note), map.compact,
              map.select { true }, map.reject { false }, map.transform_values(&:itself),
              Marshal.load(Marshal.dump(map))]

    assert_equal([[5, 5]] * copies.size, copies.map { |copy| [copy[:amount], copy["amount"]] })
    assert_equal YAML.dump(ORDER), YAML.dump(map)
  end

  def test_writing_never_adds_a_second_spelling
    map = order
    map[:amount] += 1
    map.delete(:lines)
    map.merge!(note: "paid", tax: 1)
    map["tax"] += 1

    assert_equal({ "amount" => 6, "note" => "paid", tax: 2 }, map)
    assert_equal [6, 6], map.transform_keys!(&:to_sym).values_at(:amount, "amount")
  end

  each_codec "emit takes a Hash with exactly the fields", ["msgpack", nil] do |codec|
    host = bolt(<<~RUBY, codec)
      def process(tup)
        emit({ right: 2, "left" => 1 }, stream: "pairs")
        emit(tup[0])
      end
    RUBY

    assert_equal [1, 2, 3], values(feed(host, codec, { "value" => 3 })).sort
    assert_match(/the keys \W+value\W+other\W+ for the fields/, feed(host, codec, { "value" => 3, "other" => 4 }).to_s)
  end
end
