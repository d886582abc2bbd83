# frozen_string_literal: true

require_relative "inbox"

module Polybolt
  # Reads and writes frames on the two pipes to the host. Any thread may use it. It raises HostGone once either pipe is
  # closed.
  class Channel
    attr_reader :codec
    attr_accessor :profile

    def initialize(input, output, codec)
      @input = input
      @output = output
      @codec = codec
      @writing = Mutex.new
      @written_at = now
      @trailer = @profile = nil
      @closing = false
      @inbox = Inbox.new { read }
      @asking = Mutex.new
    end

    # Runs the block. If profiling is on, the block's time is added to the total for `account`.
    def measure(account, &block) = @profile ? @profile.measure(account, &block) : yield

    def encode(message) = measure(:codec) { @codec.encode(message) }

    def post(message)
      write([encode(message)])
    end

    def write(frames)
      # Interrupts are held back, because an exception from Timeout or Thread#raise must not cut a frame in half.
      Thread.handle_interrupt(Object => :never) do
        @writing.synchronize do
          measure(:waiting) { @output.write(frames.join, *@trailer) }
          @written_at = now
        end
      end
    rescue Errno::EPIPE, Errno::ECONNRESET
      raise HostGone unless @closing
    end

    # Makes every write end with this message, until the trailer is set to nil.
    def trailer=(message)
      @trailer = message && @codec.encode(message)
    end

    # Marks the channel as closing. A broken pipe is then ignored, so that the component's `close` hook can run to its
    # end.
    def closing!
      @closing = true
    end

    def silent_seconds = now - @written_at

    def next_request = @inbox.next_request

    # Runs the block, which sends an emit that asks for task ids, and returns the ids that the host replies with.
    def ask
      # The host's replies carry no id, so only one thread at a time may wait for a reply.
      @asking.synchronize do
        yield
        Thread.handle_interrupt(Object => :never) { @inbox.next_task_ids }
      end
    end

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

    def read
      bytes = @codec.read(@input) or raise HostGone
      measure(:codec) { @codec.decode(bytes) }
    rescue Errno::ECONNRESET
      raise HostGone
    end
  end
end
