# frozen_string_literal: true

require_relative "escape"

module Polybolt
  # Copies a value into plain objects that a codec writes exactly. A later change to the original value therefore does
  # not change what is sent.
  class Snapshot
    # The value cannot be sent. The message is a noun phrase that completes the sentence 'field "x" holds ...'.
    class Refused < StandardError; end

    MAX_DEPTH = 100
    INTEGER_BITS = 64
    KINDS = "nil, true, false, Integer, Float, String, Symbol, Array or Hash"

    # `json` is true if the codec cannot write bytes, NaN or the infinities. `big_integers` is true if the protocol
    # allows integers of any size.
    def initialize(json:, big_integers:)
      @json = json
      @big_integers = big_integers
    end

    def take(value, depth = 0)
      case value
      when String then string(value)
      when Integer then integer(value)
      when Float then float(value)
      when nil, true, false then value
      when Symbol then text(value.name)
      when Array then list(value, deeper(depth))
      when Hash then map(value, deeper(depth))
      else other(value, depth)
      end
    end

    private

    def other(value, depth)
      return take(value.to_hash, depth) if defined?(State) && value.is_a?(State)

      raise Refused, "a value of class #{value.class}; convert it to #{KINDS}"
    end

    def string(value)
      return text(value) unless value.encoding == Encoding::BINARY

      @json ? Escape.wrap("bytes", [value].pack("m0")) : value.b
    end

    def text(value)
      # Under the C locale Ruby labels all text that it reads as US-ASCII, so such text is taken to be UTF-8.
      relabel = value.encoding == Encoding::UTF_8 || value.encoding == Encoding::US_ASCII
      copy = relabel ? value.b.force_encoding(Encoding::UTF_8) : value.encode(Encoding::UTF_8)
      return copy if copy.valid_encoding?

      raise Refused, "text that is not valid UTF-8; use String#scrub, or String#b to send it as bytes"
    rescue EncodingError => e
      raise Refused, "text that has no UTF-8 form (#{e.message}); use String#b to send it as bytes"
    end

    def integer(value)
      return value if value.bit_length < INTEGER_BITS || @big_integers

      raise Refused, "an integer beyond 64 bits; send it as text"
    end

    def float(value)
      @json && !value.finite? ? Escape.wrap("float", value.to_s) : value
    end

    def list(value, depth)
      value.map { |item| take(item, depth) }
    end

    def map(value, depth)
      copy = {}
      value.each do |key, item|
        name = key_text(key)
        raise Refused, "a Hash with two keys that both become #{name.inspect}; keep one" if copy.key?(name)

        copy[name] = take(item, depth)
      end
      copy.key?(Escape::MARKER) ? Escape.wrap("map", copy.flatten) : copy
    end

    def key_text(key)
      case key
      when Symbol, Integer then text(key.to_s)
      when String
        raise Refused, "a Hash with a binary key; give the key a text encoding" if key.encoding == Encoding::BINARY

        text(key)
      else raise Refused, "a Hash with a key of class #{key.class}; use String, Symbol or Integer keys"
      end
    end

    def deeper(depth)
      raise Refused, "a value that contains itself or is nested over #{MAX_DEPTH} deep" if depth == MAX_DEPTH

      depth + 1
    end
  end
end
