# frozen_string_literal: true

module Polybolt
  # Sorts the host's messages into requests and replies with task ids. The thread that needs a message also reads for
  # all other threads. This avoids a reader thread, which would have to hand over every request.
  class Inbox
    def initialize(&read)
      @read = read
      @requests = []
      @task_ids = []
      @lock = Mutex.new
      @changed = ConditionVariable.new
      @reading = false
    end

    def next_request = take(@requests)

    def next_task_ids = take(@task_ids)

    private

    def take(queue)
      loop do
        @lock.synchronize do
          @changed.wait(@lock) while @reading && queue.empty?
          return queue.shift unless queue.empty?

          @reading = true
        end
        read_one
      end
    end

    def read_one
      message = @read.call
      @lock.synchronize { sort(message) }
    ensure
      @lock.synchronize do
        @reading = false
        @changed.broadcast
      end
    end

    def sort(message)
      return @task_ids << message if message.is_a?(Array)
      return @task_ids << message["tasks"] if message["command"] == "task_ids"

      @requests << message
    end
  end
end
