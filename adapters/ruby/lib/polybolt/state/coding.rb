# frozen_string_literal: true

module Polybolt
  class State
    # Converts keys and values to and from the text that the host stores. The first character of each text is a tag that
    # names its format.
    module Coding
      CONSTANTS = { "n" => nil, "t" => true, "f" => false }.freeze

      class << self
        # Returns a copy of the key that the component cannot change. Raises if the key cannot be stored as text.
        def checked_key(key)
          case key
          when String then -key
          when Integer, Symbol, nil, true, false then key
          when Array then key.map { |part| checked_key(part) }.freeze
          else
            return key if key.is_a?(Float) && !key.nan?
            return key.dup if time?(key)

            raise Error, "#{Report.brief(key)} cannot be a key; use text, an Integer, a Float, a Symbol, a Date, " \
                         "a Time or an Array of them"
          end
        end

        def key_text(key)
          case key
          when String then string_text(key)
          when Integer then "i#{key}"
          when Float then "d#{key}"
          when Symbol then ":#{string_text(key.name)}"
          when Array then "a#{JSON.generate(key.map { |part| key_text(part) })}"
          when nil, true, false then CONSTANTS.key(key)
          else key.is_a?(Time) ? "T#{key.to_r}" : "T#{key.ajd} #{key.start}"
          end
        end

        def key_from(text)
          body = text[1..]
          case text[0]
          when "s" then body.freeze
          when "e" then encoded_string(*body.split(" ", 2))
          when "i" then Integer(body, 10)
          when "d" then float_from(body)
          when ":" then key_from(body).to_sym
          when "a" then JSON.parse(body).map { |part| key_from(part) }.freeze
          when "T" then time_from(*body.split)
          else CONSTANTS.fetch(text) { unreadable(text) }
          end
        end

        # Returns the stored text of a value. If the key holds a date or time, the text begins with the marshalled key.
        # That keeps the key's class and zone, which the key's own stored text does not record.
        def entry_text(key, packed)
          text = packed.is_a?(Integer) ? "i#{packed}" : packed
          time?(key) ? "k#{pack(key)} #{text}" : text
        end

        # Reads a stored entry. Returns the key as the component gave it, and the value in packed form.
        def entry_from(key, text)
          return [key, packed_from(text)] unless text.start_with?("k")

          whole_key, value = text[1..].split(" ", 2)
          [checked_key(unpack(whole_key)), packed_from(value)]
        end

        # Returns the packed form of a value. An Integer stays as it is, and any other value becomes marshalled text.
        def pack(value) = value.is_a?(Integer) ? value : "r#{[Marshal.dump(value)].pack("m0")}"

        # Returns the value that a packed form stands for. `Marshal.load` is safe here, because the host gives back only
        # what this task has saved.
        def unpack(packed)
          packed.is_a?(Integer) ? packed : Marshal.load(packed[1..].unpack1("m0")) # rubocop:disable Security/MarshalLoad
        end

        def unreadable(text)
          raise Error, "the stored state holds #{Report.brief(text)}, which this version of the Ruby adapter did not " \
                       "write; run the component that saved it, or start over with --fresh"
        end

        private

        def packed_from(text)
          return Integer(text[1..], 10) if text.start_with?("i")

          text.start_with?("r") ? text : unreadable(text)
        end

        # Whether the key is a date or a time, or holds one.
        def time?(key)
          case key
          when String, Integer then false
          when Array then key.any? { |part| time?(part) }
          else key.is_a?(Time) || (defined?(::Date) && key.is_a?(::Date))
          end
        end

        # Rebuilds a time key from its stored text. Without `start`, `number` is the seconds of a Time. With it,
        # `number` is the astronomical Julian day of a date, and `start` is the day on which its Gregorian calendar
        # starts.
        def time_from(number, start = nil)
          return Time.at(Rational(number)) unless start

          require "date"
          DateTime.jd(0, 12, 0, 0, 0, float_from(start)) + Rational(number)
        end

        def float_from(text) = Escape::NON_FINITE.fetch(text) { Float(text) }

        def encoded_string(encoding, base64) = base64.unpack1("m0").force_encoding(encoding).freeze

        # Returns the stored text of a String key. ASCII strings with the same characters are equal as Hash keys
        # whatever their encoding, so their text does not record the encoding.
        def string_text(key)
          return "s#{key}" if key.ascii_only? || (key.encoding == Encoding::UTF_8 && key.valid_encoding?)

          "e#{key.encoding} #{[key].pack("m0")}"
        end
      end
    end
  end
end
