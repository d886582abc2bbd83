# frozen_string_literal: true

require_relative "state/coding"
require_relative "state/hash_methods"
require_relative "state/in_place"

module Polybolt
  # A map that can be saved and rolled back at the cost of the keys that were touched.
  #
  # Saved values rest in packed form. Touching a key brings its value to life, and only live values can have changed.
  # A pinned value stays alive for good, because the component holds a reference to it.
  class State
    include HashMethods

    ABSENT = Object.new.freeze

    # What `[]` gives for a missing key, as in a Hash.
    attr_accessor :default, :default_proc

    # `prefix` sets the entries of this map apart from the task's others.
    def initialize(prefix = "")
      @prefix = prefix
      @saved = {}
      @pinned = {}
      @live = {}
      @live_size = 0
      @added = {}
      @deleted = {}
      @default = @default_proc = nil
    end

    def [](key)
      @live[key] || (wake(key) ? @live[key] : missing(key))
    end

    def []=(key, value)
      @live[key] = value
      # Comparing sizes finds a new key without a second look-up.
      admit(key) if @live.size != @live_size
    end

    def fetch(key, fallback = ABSENT)
      value = @live[key]
      return value if value
      return @live[key] if wake(key)
      return yield key if block_given?
      return fallback unless ABSENT.equal?(fallback)

      raise KeyError.new("key not found: #{key.inspect}", receiver: self, key: key)
    end

    def delete(key)
      return (yield key if block_given?) unless wake(key)

      @deleted[Coding.checked_key(key)] = true unless @added.delete(key)
      @live_size -= 1
      @live.delete(key)
    end

    def key?(key) = @live.key?(key) || at_rest?(key)
    def size = @saved.size - @deleted.size + @added.size
    def keys = (@deleted.empty? ? @saved.keys : @saved.keys - @deleted.keys).concat(@added.keys)

    # The methods from here on are the adapter's.

    # Pins the live values for which the block is true.
    def pin
      @live.each { |key, value| @pinned[key] ||= value if !value.is_a?(Numeric) && yield(value) }
    end

    # The pinned values that a rollback would remove.
    def unsaved_pins = @pinned.reject { |key, _| @saved.key?(key) }.values

    # Takes the live values as saved, and appends the entries that changed.
    def save(entries)
      @deleted.each_key do |key|
        @saved.delete(key)
        entries.push(entry_key(key), nil)
      end
      @live.to_a.each { |key, value| save_value(key, value, entries) }
      @pinned = @live.slice(*@pinned.keys)
      [@added, @deleted].each(&:clear)
    end

    # Puts the values that are not pinned to rest. They must have been saved.
    def release
      @live = @pinned.dup
      @live_size = @live.size
    end

    # Takes one stored entry as saved, and returns its key. A `roll_back` must follow.
    def load(key_text, value_text)
      key = Coding.key_from(key_text.delete_prefix(@prefix))
      return key.tap { @saved.delete(key) } unless value_text

      key, packed = Coding.entry_from(key, value_text)
      @saved[key] = packed
      key
    end

    # Forgets the changes since `save`, and returns the keys that were touched.
    def roll_back
      touched = @live.keys + @deleted.keys
      in_place = InPlace.new
      @pinned = @pinned.select { |key, _| @saved.key?(key) }
                       .to_h { |key, value| [key, in_place.revert(value, unpack(key))] }
      [@added, @deleted].each(&:clear)
      release
      touched
    end

    private

    def at_rest?(key) = @saved.key?(key) && !@deleted.key?(key)

    def missing(key) = @default_proc ? @default_proc.call(self, key) : @default

    # Reads without waking what cannot change in place.
    def peek(key)
      @live.fetch(key) { @saved[key].is_a?(Integer) ? @saved[key] : self[key] }
    end

    # Makes the value of a key live. False if there is none.
    def wake(key)
      return true if @live.key?(key)
      return false unless at_rest?(key)

      @live[Coding.checked_key(key)] = unpack(key)
      @live_size += 1
    end

    def admit(key)
      value = @live.delete(key)
      key = Coding.checked_key(key)
      @live[key] = value
      @live_size += 1
      @saved.key?(key) ? @deleted.delete(key) : @added[key] = true
    end

    def unpack(key)
      Coding.unpack(@saved[key])
    rescue ArgumentError, TypeError => e
      raise Error, "cannot read the saved value of state key #{Report.brief(key)}: #{e.message}; " \
                   "define its class as it was, or start over with --fresh", cause: nil
    end

    def save_value(key, value, entries)
      packed = Coding.pack(value)
      return if packed == @saved[key]

      @saved[key] = packed
      entries.push(entry_key(key), Coding.entry_text(key, packed))
    rescue StandardError => e
      raise Error, "cannot save the value of state key #{Report.brief(key)}: #{e.message}; " \
                   "keep only what Marshal can dump", cause: nil
    end

    def entry_key(key) = "#{@prefix}#{Coding.key_text(key)}"
  end
end
