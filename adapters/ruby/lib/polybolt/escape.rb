# frozen_string_literal: true

module Polybolt
  # A value that a codec would alter is sent as an escape: {"$polybolt" => [kind, payload]}. Both codecs use this form.
  module Escape
    MARKER = "$polybolt"
    NON_FINITE = { "NaN" => Float::NAN, "Infinity" => Float::INFINITY, "-Infinity" => -Float::INFINITY }.freeze

    class << self
      def wrap(kind, payload)
        { MARKER => [kind, payload] }
      end

      # Returns the value, with every escape in it replaced by the value that the escape stands for.
      def resolve(value)
        case value
        when Array then value.map { |item| resolve(item) }
        when Hash then value.key?(MARKER) ? unwrap(value[MARKER]) : value.transform_values { |item| resolve(item) }
        else value
        end
      end

      private

      def unwrap(escape)
        case escape
        in ["bytes", String => base64] then base64.unpack1("m0")
        in ["float", String => number] then NON_FINITE.fetch(number) { Float(number) }
        in ["int", String => digits] then Integer(digits, 10)
        in ["map", Array => entries] then entries.each_slice(2).to_h.transform_values { |item| resolve(item) }
        else raise Error, "received a malformed #{MARKER} escape: #{escape.inspect[0, 80]}"
        end
      end
    end
  end
end
