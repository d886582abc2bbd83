# frozen_string_literal: true

require "json"
require_relative "escape"
require_relative "indifferent_hash"
require_relative "snapshot"

module Polybolt
  # The three codecs, which turn messages into frames and back. In each, `read` returns the bytes to give to `decode`.
  # It returns nil at the end of input, even if the input ends in the middle of a frame.
  module Codec
    # Returns the message as JSON. JSON's nesting limit is off, because it would also count the levels of the message
    # around a value. The class Snapshot limits the depth of values instead.
    def self.generate_json(message)
      JSON.generate(message, max_nesting: false)
    end

    def self.parse_json(bytes)
      JSON.parse(bytes.force_encoding(Encoding::UTF_8), max_nesting: false, allow_nan: true)
    end

    # Returns the message that the block decodes from `bytes`, with the escapes in its values resolved and its maps made
    # IndifferentHashes. To save time, escapes are looked for only if `bytes` contains the escape marker.
    def self.decode_batch(bytes)
      escaped = bytes.include?(Escape::MARKER)
      message = yield
      message["values"] = Escape.resolve(message["values"]) if escaped
      IndifferentHash.wrap(message["values"])
      message
    end

    # Storm's codec. A frame is JSON text followed by a line that says `end`.
    module Classic
      def self.snapshot = Snapshot.new(json: true, big_integers: true)

      # Returns the frame for a message. The DEL character is escaped, because it crashes Storm's JSON parser when the
      # parser is set up for direct emits.
      def self.encode(message) = Codec.generate_json(message).gsub("\x7f") { "\\u007f" } << "\nend\n"

      def self.decode(bytes) = Codec.parse_json(bytes)

      def self.read(input)
        bytes = String.new
        while (line = input.gets("\n"))
          return bytes if ["end\n", "end\r\n"].include?(line)

          bytes << line
        end
      end
    end

    # The batch protocol's JSON codec. A frame is one JSON object on one line.
    module JsonLines
      def self.snapshot = Snapshot.new(json: true, big_integers: false)

      def self.encode(message) = Codec.generate_json(message) << "\n"

      def self.decode(line) = Codec.decode_batch(line) { Codec.parse_json(line) }

      def self.read(input)
        line = input.gets("\n")
        line if line&.end_with?("\n")
      end
    end

    # The batch protocol's msgpack codec. A frame is a marker byte, a length and one msgpack map.
    module Msgpack
      MARK = 0xC1
      HEADER = "CN"
      HEADER_BYTES = 5

      def self.available?
        activate_gem
        require "msgpack"
        true
      rescue LoadError
        false
      end

      # Activates the msgpack gem by name, which makes the start faster. Otherwise `require` would search every
      # installed gem for the file.
      def self.activate_gem
        gem "msgpack" if defined?(gem) && !$LOAD_PATH.resolve_feature_path("msgpack")
      rescue LoadError
        nil
      end

      def self.snapshot = Snapshot.new(json: false, big_integers: false)

      def self.encode(message)
        body = MessagePack::Packer.new.write(message).to_s
        [MARK, body.bytesize].pack(HEADER) << body
      end

      def self.decode(body) = Codec.decode_batch(body) { MessagePack.unpack(body) }

      def self.read(input)
        header = input.read(HEADER_BYTES)
        return unless header&.bytesize == HEADER_BYTES

        mark, length = header.unpack(HEADER)
        raise Error, "expected a msgpack frame from the host, but read #{header.inspect}" unless mark == MARK

        body = input.read(length)
        body if body&.bytesize == length
      end
    end
  end
end
