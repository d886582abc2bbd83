# frozen_string_literal: true

module Polybolt
  module Batch
    # Tells a busy loop when to read the clock, because reading it for every tuple would cost too much.
    #
    # The alarm's thread needs no timer. After `set`, the thread calls the block given to `new` as soon as Ruby lets the
    # thread run. That happens when the loop blocks on anything, or has used up its time slice of 100 ms.
    class Alarm
      def initialize(&ring)
        @ring = ring
        @requests = Queue.new
      end

      def set
        @thread ||= Thread.new { @ring.call while @requests.pop }.tap { |thread| thread.name = "polybolt-alarm" }
        @requests << true if @requests.empty?
      end
    end
  end
end
