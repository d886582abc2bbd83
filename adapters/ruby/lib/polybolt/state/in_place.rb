# frozen_string_literal: true

require_relative "../tuple"

module Polybolt
  class State
    # Makes objects equal to their saved copies without replacing them, so that references to them and to their parts
    # stay good across a rollback.
    class InPlace
      def initialize
        @reverted = {}.compare_by_identity
        @stand_ins = {}.compare_by_identity
      end

      # `object` with the contents of `saved`, or `saved` itself if that cannot be done.
      def revert(object, saved)
        return @stand_ins[saved] if @stand_ins.key?(saved)
        return saved if object.frozen? || !object.instance_of?(saved.class) || @reverted.key?(object)

        @reverted[object] = true
        @stand_ins[saved] = object
        return @stand_ins[saved] = saved unless revert_contents(object, saved)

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

      # A class that marshals itself keeps its contents out of sight, but knows how to copy them.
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
