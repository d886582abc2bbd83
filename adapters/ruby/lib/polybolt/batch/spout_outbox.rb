# frozen_string_literal: true

module Polybolt
  module Batch
    # Holds a spout's emits until they are sent. It also keeps the spout's own ids until their tuples are settled.
    class SpoutOutbox
      def initialize
        @next_id = 1
        @own_ids = {}
        reset
      end

      def empty? = @messages.empty?

      # Adds an emit, and returns the number of tuples that now wait to be sent.
      def add(emit, replay, id)
        message, ids = @latest[emit.stream]
        unless message&.takes?(emit) && message.replay == replay && ids.empty? == id.nil?
          @messages << (@latest[emit.stream] = [new_message(emit, replay), []])
          message, ids = @messages.last
        end
        message.add(emit.row)
        ids << id unless id.nil?
        @size += 1
      end

      # Returns a message for one tuple that the caller sends at once.
      def alone(emit, replay, id) = number(new_message(emit, replay).add(emit.row), [id].compact)

      def take = @messages.map { |message, ids| number(message, ids) }.tap { reset }

      # Returns the spout's own id for a number that the host sent, and forgets that id.
      def claim_id(number) = @own_ids.delete(number)

      private

      def new_message(emit, replay)
        EmitMessage.for(emit).tap { |message| message.replay = replay }
      end

      # Gives each of the spout's own `ids` a number, by which the host will know that tuple, and returns the message.
      # The numbers in a message must be consecutive, so they are given only when the message is sent.
      def number(message, ids)
        message.first_id = @next_id unless ids.empty?
        ids.each do |id|
          @own_ids[@next_id] = id
          @next_id += 1
        end
        message
      end

      def reset
        @messages = []
        @latest = {}
        @size = 0
      end
    end
  end
end
