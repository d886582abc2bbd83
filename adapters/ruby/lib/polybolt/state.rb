# frozen_string_literal: true

require_relative "state/coding"
require_relative "state/hash_methods"
require_relative "state/in_place"

module Polybolt
  # A map whose cost to save or roll back depends only on the number of keys that were used.
  #
  # Saved values are kept in packed form. Using a key unpacks its value, which is then called live. Only live values can
  # have changed. A pinned value stays live after a checkpoint, because the component holds a reference to it.
  class State
    include HashMethods

    ABSENT = Object.new.freeze

    # These settings decide what `[]` returns for a missing key, as they do in a Hash.
    attr_accessor :default, :default_proc

    # `prefix` is put before each stored key, to tell this map's entries from those of the task's other maps.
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
      @live[key] || (make_live(key) ? @live[key] : missing(key))
    end

    def []=(key, value)
      @live[key] = value
      # If `@live` has grown, the key was not in it before. Comparing sizes avoids a second look-up of the key.
      add_live_key(key) if @live.size != @live_size
    end

    def fetch(key, fallback = ABSENT)
      value = @live[key]
      return value if value
      return @live[key] if make_live(key)
      return yield key if block_given?
      return fallback unless ABSENT.equal?(fallback)

      raise KeyError.new("key not found: #{key.inspect}", receiver: self, key: key)
    end

    def delete(key)
      return (yield key if block_given?) unless make_live(key)

      @deleted[Coding.checked_key(key)] = true unless @added.delete(key)
      @live_size -= 1
      @live.delete(key)
    end

    def key?(key) = @live.key?(key) || saved_and_present?(key)
    def size = @saved.size - @deleted.size + @added.size
    def keys = (@deleted.empty? ? @saved.keys : @saved.keys - @deleted.keys).concat(@added.keys)

    # The methods below are for the adapter's own use. Components do not call them.

    # Pins each unpacked value for which the block is true. A pinned value stays unpacked after a checkpoint, so changes
    # that the component makes through its own reference are still saved. Numbers are never pinned.
    def pin
      @live.each { |key, value| @pinned[key] ||= value if !value.is_a?(Numeric) && yield(value) }
    end

    # Returns the values that `pin` has marked and whose keys are not saved. A rollback would remove these values.
    def unsaved_pins = @pinned.reject { |key, _| @saved.key?(key) }.values

    # Records the current values as saved. Appends each changed entry to `entries`, as its stored key and then its
    # stored value, or nil if the key was deleted.
    def save(entries)
      @deleted.each_key do |key|
        @saved.delete(key)
        entries.push(entry_key(key), nil)
      end
      @live.to_a.each { |key, value| save_value(key, value, entries) }
      @pinned = @live.slice(*@pinned.keys)
      [@added, @deleted].each(&:clear)
    end

    # Drops the unpacked values, except those that `pin` has marked, so that only their packed form is left. Call `save`
    # first.
    def release
      @live = @pinned.dup
      @live_size = @live.size
    end

    # Records one stored entry as saved, and returns its key. Call `roll_back` after the last entry.
    def load(key_text, value_text)
      key = Coding.key_from(key_text.delete_prefix(@prefix))
      return key.tap { @saved.delete(key) } unless value_text

      key, packed = Coding.entry_from(key, value_text)
      @saved[key] = packed
      key
    end

    # Undoes the changes since the last `save`, and returns the keys that were used since then.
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

    def saved_and_present?(key) = @saved.key?(key) && !@deleted.key?(key)

    def missing(key) = @default_proc ? @default_proc.call(self, key) : @default

    # Returns the value of a key. A saved Integer cannot be changed in place, so it is not added to `@live`, the values
    # that the next checkpoint must compare.
    def peek(key)
      @live.fetch(key) { @saved[key].is_a?(Integer) ? @saved[key] : self[key] }
    end

    # Unpacks the saved value of a key into `@live`, unless it is there already. Returns false if the map does not have
    # the key, and otherwise a true value.
    def make_live(key)
      return true if @live.key?(key)
      return false unless saved_and_present?(key)

      @live[Coding.checked_key(key)] = unpack(key)
      @live_size += 1
    end

    def add_live_key(key)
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
