# frozen_string_literal: true

module Polybolt
  # A map that came from the host. Its keys arrive as text even if they were emitted as Symbols, so each method that
  # takes a key finds it whether it is given as a String or as a Symbol. Keys are otherwise kept as they were given.
  class IndifferentHash < Hash
    class << self
      # Replaces every Hash in the value, at any depth, with an IndifferentHash. Arrays are changed in place.
      def wrap(value)
        case value
        when Hash then self[value].tap { |map| map.transform_values! { |item| wrap(item) } if nested?(value.values) }
        when Array then nested?(value) ? value.map! { |item| wrap(item) } : value
        else value
        end
      end

      private

      # Returns whether any of the items is a map or a list. The loop runs in C, and is the only cost of `wrap` for a
      # batch that has no maps or lists.
      def nested?(items) = items.any?(Enumerable)
    end

    alias exact_key? key?
    private :exact_key?

    # Looks up a missing String key as a Symbol, or a missing Symbol key as a String. `[]`, `dig` and `values_at` call
    # this method only for a key that they do not find, so finding a key as given is as fast as in any Hash.
    def default(*key)
      other = other_spelling(key.first)
      other && exact_key?(other) ? self[other] : super
    end

    def key?(key) = super(spelling(key))
    def fetch(key, *fallback, &block) = super(spelling(key), *fallback, &block)
    def fetch_values(*keys, &block) = keys.map { |key| fetch(key, &block) }
    def assoc(key) = super(spelling(key))
    def delete(key, &block) = super(spelling(key), &block)
    def to_proc = method(:[]).to_proc

    def []=(key, value)
      super(spelling(key), value)
    end

    def update(*others)
      others.each do |other|
        other.to_hash.each do |key, value|
          self[key] = block_given? && key?(key) ? yield(key, self[key], value) : value
        end
      end
      self
    end

    # These methods are overridden to return an IndifferentHash. Hash's own versions return a plain Hash, which would
    # not treat a String key and a Symbol key as the same.
    def merge(...) = dup.update(...)
    def slice(*keys) = IndifferentHash[super(*keys.map { |key| spelling(key) })]
    def except(*keys) = IndifferentHash[super(*keys.map { |key| spelling(key) })]
    def compact = IndifferentHash[super]
    def to_h = block_given? ? super : self

    %i[select filter reject transform_values].each do |name|
      define_method(name) { |&block| block ? IndifferentHash[super(&block)] : enum_for(name) }
    end

    # Makes YAML write this map as a plain map. By default YAML would tag it with the name of this class.
    def encode_with(coder) = coder.represent_map(nil, self)

    alias has_key? key?
    alias include? key?
    alias member? key?
    alias store []=
    alias merge! update

    private

    # Returns the key as a String or a Symbol, whichever the map has. A missing key is returned as it is.
    def spelling(key)
      return key if exact_key?(key)

      other = other_spelling(key)
      other && exact_key?(other) ? other : key
    end

    def other_spelling(key)
      case key
      when Symbol then key.name
      when String then key.to_sym if key.valid_encoding?
      end
    end
  end
end
