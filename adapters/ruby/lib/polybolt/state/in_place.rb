# frozen_string_literal: true

require_relative "../tuple"

module Polybolt
  class State
    # Changes objects back to their saved contents without replacing them. References to the objects and to their parts
    # therefore stay valid after a rollback.
    class InPlace
      def initialize
        @reverted = {}.compare_by_identity
        @replacements = {}.compare_by_identity
      end

      # Gives `object` the contents of `saved`, and returns it. If that is not possible, this returns `saved`.
      def revert(object, saved)
        return @replacements[saved] if @replacements.key?(saved)
        return saved if object.frozen? || !object.instance_of?(saved.class) || @reverted.key?(object)

        @reverted[object] = true
        @replacements[saved] = object
        return @replacements[saved] = saved unless revert_contents(object, saved)

        revert_variables(object, saved)
        object
      end

      private

      def revert_contents(object, saved)
        case object
        when String then object.replace(saved)
        when Array then object.replace(saved.each_with_index.map { |item, index| revert(object[index], item) })
        when Hash then object.replace(saved.each { |key, item| saved[key] = revert(object.fetch(key, nil), item) })
        when Struct then saved.each_pair { |member, item| object[member] = revert(object[member], item) }
        else revert_object(object, saved)
        end
      end

      # Reverts an object that is not a String, Array, Hash or Struct, apart from its instance variables. Returns false
      # if it cannot be changed in place. A class that marshals itself may keep its contents outside instance variables,
      # so for that class `initialize_copy` copies them.
      def revert_object(object, saved)
        # A tuple shares its variables with the rest of its batch, so they must not be overwritten.
        return false if object.is_a?(Module) || object.is_a?(Tuple)
        return true unless object.respond_to?(:marshal_dump, true) || object.respond_to?(:_dump, true)

        object.__send__(:initialize_copy, saved)
        true
      rescue TypeError
        false
      end

      def revert_variables(object, saved)
        (object.instance_variables - saved.instance_variables).each { |name| object.remove_instance_variable(name) }
        saved.instance_variables.each do |name|
          part = revert(object.instance_variable_get(name), saved.instance_variable_get(name))
          object.instance_variable_set(name, part)
        end
      end
    end
  end
end
