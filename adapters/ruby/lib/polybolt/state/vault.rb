# frozen_string_literal: true

require_relative "../state"

module Polybolt
  class State
    # All that one task saves: the component's own map, and the adapter's maps for timers and windows.
    class Vault
      MESSAGE_BYTES = 2 << 20
      # No key of the component starts with the mark. The letter after it names the map.
      MARK = "#"
      SHELVES = { timers: "#t", metadata: "#m", windows: "#w", sessions: "#s", counts: "#c", early: "#e" }.freeze

      attr_reader :state

      def initialize(component)
        @component = component
        @state = State.new
        @shelves = {}
      end

      def shelf(name) = shelf_at(SHELVES.fetch(name))

      def entries?(name) = @shelves.key?(SHELVES[name]) && !shelf(name).empty?

      # Whatever `prepare` took from the state, it may have kept.
      def prepared = @state.pin { true }

      # Takes everything as saved, and returns the `state` messages that tell of the changes.
      def save
        pin_variables
        entries = []
        maps.each { |map| map.save(entries) }
        messages(entries)
      end

      def release = maps.each(&:release)

      # Returns, for each of the adapter's maps, the keys that may have changed.
      def restore(entries, set_in_prepare)
        pin_variables
        changed = Hash.new { |all, map| all[map] = [] }.compare_by_identity
        entries.each_slice(2) do |key, value|
          next @state.load(key, value) unless key.start_with?(MARK)

          map = shelf_at(key[0, 2])
          changed[map] << map.load(key, value)
        end
        forget_orphans(set_in_prepare)
        maps.each { |map| changed[map].concat(map.roll_back) }
        changed
      end

      private

      def maps = [@state, *@shelves.values]

      def shelf_at(prefix)
        @shelves[prefix] ||= SHELVES.value?(prefix) ? State.new(prefix) : Coding.unreadable(prefix)
      end

      def variables = @component.instance_variables.to_h { |name| [name, @component.instance_variable_get(name)] }

      def pin_variables
        held = {}.compare_by_identity
        variables.each_value { |value| held[value] = true unless value.frozen? }
        @state.pin { |value| held.key?(value) }
      end

      # After `@seen ||= state[:seen] ||= Set.new` is rolled back, it must run again.
      def forget_orphans(set_in_prepare)
        orphans = @state.unsaved_pins
        variables.except(*set_in_prepare).each do |name, value|
          @component.instance_variable_set(name, nil) if orphans.any? { |orphan| orphan.equal?(value) }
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
