# frozen_string_literal: true

module Polybolt
  class State
    # Gives State the remaining methods of a Hash. They are built on the few methods that State defines itself.
    module HashMethods
      include Enumerable

      # These methods visit every entry in any case, so they run on a copy that is a plain Hash.
      READERS = %i[< <= == > >= any? compact deconstruct_keys except filter flatten has_value? inspect invert key merge
                   rassoc reject select to_json to_s transform_keys transform_values value? values].freeze
      WRITERS = %i[compact! delete_if filter! keep_if reject! select! transform_keys! transform_values!].freeze

      READERS.each do |name|
        define_method(name) { |*arguments, &block| to_hash.public_send(name, *arguments, &block) }
      end

      WRITERS.each do |name|
        define_method(name) do |*arguments, &block|
          next enum_for(name) unless block || name == :compact! || arguments.any?

          copy = to_hash
          changed = copy.public_send(name, *arguments, &block)
          replace(copy) if changed
        end
      end

      def each
        return enum_for(:each) { size } unless block_given?

        each_key { |key| yield [key, peek(key)] }
      end

      def each_key
        return enum_for(:each_key) { size } unless block_given?

        keys.each { |key| yield key if key?(key) }
        self
      end

      def each_value
        return enum_for(:each_value) { size } unless block_given?

        each_key { |key| yield peek(key) }
      end

      def to_hash = keys.to_h { |key| [key, peek(key)] }
      def to_h(&block) = to_hash.to_h(&block)
      def map(&block) = to_hash.map(&block)
      def to_proc = method(:[]).to_proc
      def empty? = size.zero?
      def length = size
      def include?(key) = key?(key)
      def store(key, value) = self[key] = value
      def assoc(key) = ([key, self[key]] if key?(key))
      def dig(key, *rest) = rest.empty? ? self[key] : self[key]&.dig(*rest)
      def values_at(*keys) = keys.map { |key| self[key] }
      def fetch_values(*keys, &block) = keys.map { |key| fetch(key, &block) }
      def slice(*keys) = keys.filter_map { |key| assoc(key) }.to_h
      def shift = first&.tap { |key, _| delete(key) }
      def clear = each_key { |key| delete(key) }

      def update(*others)
        others.each do |other|
          other.each { |key, value| self[key] = block_given? && key?(key) ? yield(key, self[key], value) : value }
        end
        self
      end

      def replace(other)
        each_key { |key| delete(key) unless other.key?(key) }
        update(other)
      end

      alias each_pair each
      alias has_key? include?
      alias member? include?
      alias merge! update
      alias dup to_hash
      alias clone to_hash
    end
  end
end
