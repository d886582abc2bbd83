# frozen_string_literal: true

require_relative "../state"

module Polybolt
  class State
    # Holds all that one task saves: the component's `state`, and the adapter's own tables for timers and windows.
    class StateStore
      MESSAGE_BYTES = 2 << 20
      # The stored keys of the adapter's tables start with this mark and a letter that names the table. No stored key of
      # the component starts with the mark.
      MARK = "#"
      TABLES = { timers: "#t", metadata: "#m", windows: "#w", sessions: "#s", counts: "#c", early: "#e",
                 slices: "#l", slice_starts: "#i", next_ends: "#n" }.freeze

      attr_reader :state

      def initialize(component)
        @component = component
        @state = State.new
        @tables = {}
      end

      def table(name) = table_at(TABLES.fetch(name))

      def entries?(name) = @tables.key?(TABLES[name]) && !table(name).empty?

      # Keeps every state value that `prepare` has used unpacked across checkpoints, because the component may have kept
      # a reference to it.
      def prepared = @state.pin { true }

      # Records all values as saved, and returns the `state` messages that carry the changes.
      def save
        pin_variables
        entries = []
        maps.each { |map| map.save(entries) }
        messages(entries)
      end

      def release = maps.each(&:release)

      # Rolls back to the last save and applies the stored entries. Returns, for each of the adapter's tables, the keys
      # that may have changed.
      def restore(entries, set_in_prepare)
        pin_variables
        changed = Hash.new { |all, map| all[map] = [] }.compare_by_identity
        entries.each_slice(2) do |key, value|
          next @state.load(key, value) unless key.start_with?(MARK)

          map = table_at(key[0, 2])
          changed[map] << map.load(key, value)
        end
        clear_unsaved_variables(set_in_prepare)
        maps.each { |map| changed[map].concat(map.roll_back) }
        changed
      end

      private

      def maps = [@state, *@tables.values]

      def table_at(prefix)
        @tables[prefix] ||= TABLES.value?(prefix) ? State.new(prefix) : Coding.unreadable(prefix)
      end

      def variables = @component.instance_variables.to_h { |name| [name, @component.instance_variable_get(name)] }

      def pin_variables
        held = {}.compare_by_identity
        variables.each_value { |value| held[value] = true unless value.frozen? }
        @state.pin { |value| held.key?(value) }
      end

      # Sets to nil each instance variable of the component whose value a rollback removes from the state, except those
      # in `set_in_prepare`. Otherwise a line such as `@seen ||= state[:seen] ||= Set.new` would not run again, and
      # later changes to the set would not be saved.
      def clear_unsaved_variables(set_in_prepare)
        unsaved = @state.unsaved_pins
        variables.except(*set_in_prepare).each do |name, value|
          @component.instance_variable_set(name, nil) if unsaved.any? { |pinned| pinned.equal?(value) }
        end
      end

      def messages(entries)
        parts = [[]]
        bytes = 0
        entries.each_slice(2) do |key, value|
          size = key.bytesize + (value ? value.bytesize : 0)
          if (bytes += size) > MESSAGE_BYTES && !parts.last.empty?
            parts << []
            bytes = size
          end
          parts.last.push(key, value)
        end
        parts.map { |part| { "command" => "state", "entries" => part, "more" => !part.equal?(parts.last) } }
      end
    end
  end
end
