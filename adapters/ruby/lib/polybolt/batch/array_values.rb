# frozen_string_literal: true

module Polybolt
  module Batch
    # Holds the values of an EmitBuffer as Ruby objects until their frame is encoded. The JSON codec uses it.
    class ArrayValues < Array
      alias write push
      alias write_all concat
      alias mark size

      def copies? = false

      def rewind(mark)
        pop(size - mark)
      end

      def take(_count) = to_a.tap { clear }
    end
  end
end
