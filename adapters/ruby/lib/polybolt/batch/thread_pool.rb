# frozen_string_literal: true

module Polybolt
  module Batch
    # Runs up to `limit` jobs at once, on threads that it starts as they are needed.
    class ThreadPool
      def initialize(limit, &work)
        @limit = limit
        @work = work
        @jobs = Queue.new
        @lock = Mutex.new
        @freed = ConditionVariable.new
        @running = 0
        @threads = 0
      end

      # Starts a job. If `limit` jobs are running, this waits until one of them has ended.
      def start(job)
        @lock.synchronize do
          @freed.wait(@lock) while @running >= @limit
          @running += 1
          add_thread if @threads < @running
        end
        @jobs << job
      end

      def drain
        @lock.synchronize { @freed.wait(@lock) while @running.positive? }
      end

      private

      def add_thread
        @threads += 1
        owner = Thread.current
        Thread.new do
          run(@jobs.pop) until @jobs.closed?
        rescue SystemExit, SignalException, NoMemoryError => e
          # These exceptions should end the process, but would end only this thread. So the main thread raises them.
          owner.raise(e)
        end
      end

      def run(job)
        @work.call(job)
      ensure
        @lock.synchronize do
          @running -= 1
          @freed.signal
        end
      end
    end
  end
end
