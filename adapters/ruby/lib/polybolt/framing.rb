# frozen_string_literal: true

require "json"
require_relative "escape"
require_relative "indifferent_hash"
require_relative "snapshot"

module Polybolt
  # The three ways to put a message on a pipe. `read` gives the bytes for `decode`, or nil at the end of input,
  # also in the middle of a frame.
  module Framing
    # Snapshot limits the depth of values. JSON's own limit would count the message around them too.
    def self.generate_json(message)
      JSON.generate(message, max_nesting: false)
    end

    def self.parse_json(bytes)
      JSON.parse(bytes.force_encoding(Encoding::UTF_8), max_nesting: false, allow_nan: true)
    end

    # Decodes a batch frame with the block. Its values hold escapes only if the marker is among its bytes.
    def self.decode_batch(bytes)
      escaped = bytes.include?(Escape::MARKER)
      message = yield
      message["values"] = Escape.resolve(message["values"]) if escaped
      IndifferentHash.wrap(message["values"])
      message
    end

    # JSON, then a line that says `end`.
    module Classic
      def self.snapshot = Snapshot.new(json: true, big_integers: true)

      # Storm's parser, once it is set up for direct emits, dies of a bare DEL.
      def self.encode(message) = Framing.generate_json(message).gsub("\x7f") { "\\u007f" } << "\nend\n"

      def self.decode(bytes) = Framing.parse_json(bytes)

      def self.read(input)
        bytes = String.new
        while (line = input.gets("\n"))
          return bytes if ["end\n", "end\r\n"].include?(line)

          bytes << line
        end
      end
    end

    # One JSON object a line.
    module JsonLines
      def self.snapshot = Snapshot.new(json: true, big_integers: false)

      def self.encode(message) = Framing.generate_json(message) << "\n"

      def self.decode(line) = Framing.decode_batch(line) { Framing.parse_json(line) }

      def self.read(input)
        line = input.gets("\n")
        line if line&.end_with?("\n")
      end
    end

    # A mark, a length and one msgpack map.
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

      # Left to `require`, RubyGems would search every installed gem for the file.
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

      def self.decode(body) = Framing.decode_batch(body) { MessagePack.unpack(body) }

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
