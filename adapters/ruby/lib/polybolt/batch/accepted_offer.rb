# frozen_string_literal: true

require_relative "../traits"

module Polybolt
  # The drivers of the batch protocol.
  module Batch
    VERSION = 1

    autoload :ArrayValues, "#{__dir__}/array_values"
    autoload :ConcurrentDriver, "#{__dir__}/concurrent_driver"
    autoload :EachDriver, "#{__dir__}/each_driver"
    autoload :ManyDriver, "#{__dir__}/many_driver"
    autoload :PackedValues, "#{__dir__}/packed_values"
    autoload :Profile, "#{__dir__}/profile"
    autoload :SpoutDriver, "#{__dir__}/spout_driver"

    # Decides which of the protocol features that the host offers in the handshake a component accepts, and makes the
    # driver that suits them.
    class AcceptedOffer
      WALL_CLOCK = -> { Process.clock_gettime(Process::CLOCK_REALTIME) }

      attr_reader :clock

      def initialize(component, offer, clock = WALL_CLOCK)
        @component = component
        @traits = Traits.new(component)
        @offer = offer
        @clock = clock
      end

      def durable? = Array(@offer["features"]).include?("state")
      def event_time? = durable? && !@traits.spout? && @offer["features"].include?("event-time")
      def timezone = @offer["timezone"]
      def concurrency = (@offer["concurrency"] unless @traits.spout?)

      def reply(codec)
        features = { "state" => durable?, "event-time" => event_time?, "concurrency" => concurrency,
                     "process_many" => @traits.many? }
        role = @traits.spout? ? "spout" : "bolt"
        accepted = { "version" => VERSION, "codec" => codec, "role" => role, "hooks" => hooks }
        features.values.any? ? accepted.merge("features" => features.select { |_, on| on }.keys) : accepted
      end

      def driver(channel, conf, context)
        channel.profile = Profile.new if @offer["profile"]
        driver_class.new(@component, channel, conf, context, self)
      end

      private

      def concurrent? = (concurrency || 1) > 1

      def hooks
        return [] if @traits.spout?

        needed = { "flush" => concurrent?, "finish" => @traits.timed? }
        needed.select { |hook, by_adapter| by_adapter || @traits.defines?(hook) }.keys
      end

      def driver_class
        return SpoutDriver if @traits.spout?
        return ConcurrentDriver if concurrent?

        @traits.many? ? ManyDriver : EachDriver
      end
    end
  end
end
