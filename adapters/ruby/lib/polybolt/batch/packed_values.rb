# frozen_string_literal: true

module Polybolt
  module Batch
    # Holds the values of an EmitBuffer as msgpack. Packing a value at once is the cheapest way to copy it. It also
    # means that the garbage collector does not have to track thousands of strings until they are sent.
    class PackedValues < MessagePack::Packer
      # A list whose items are already packed.
      Values = Struct.new(:header, :items) do
        def to_msgpack(packer) = packer.tap { packer.buffer << header << items }
        def to_a = MessagePack.unpack(header + items)
      end

      def initialize
        super
        # `@earlier` holds packed bytes that come before those in the Packer's buffer. A Packer cannot drop only the end
        # of its buffer, so `rewind` moves the bytes that it keeps into this string.
        @earlier = String.new
      end

      def copies? = true

      def mark = @earlier.bytesize + size

      def write_all(values)
        buffer << MessagePack.pack(values).byteslice(header(values.size).bytesize..)
      end

      def rewind(mark)
        @earlier << to_s
        @earlier[mark..] = ""
        clear
      end

      def take(count)
        values = Values.new(header(count), @earlier << to_s)
        @earlier = String.new
        clear
        values
      end

      private

      def header(count) = MessagePack::Packer.new.write_array_header(count).to_s
    end
  end
end
