# frozen_string_literal: true

require_relative "batch/jit"
require_relative "batch/accepted_offer"
require_relative "codec"
require_relative "traits"
require_relative "channel"

module Polybolt
  # The drivers of Storm's multilang protocol.
  module Classic
    autoload :BoltDriver, "#{__dir__}/classic/bolt_driver"
    autoload :SpoutDriver, "#{__dir__}/classic/spout_driver"
  end

  # The first exchange with the host, in which both sides agree on the protocol and the codec.
  #
  # This file is not loaded until `run`, so that a script's Bundler set-up can choose the versions of json and msgpack.
  class Handshake
    def initialize(component, input, output)
      @component = component
      @input = input
      @output = output
    end

    # Answers the host's first message. Returns the driver for the agreed protocol, or nil if the host has gone.
    def negotiate
      classic = Channel.new(@input, @output, Codec::Classic)
      setup = classic.next_request
      codec = choose_codec(setup["polybolt"])
      write_pid_file(setup["pidDir"])
      return accept_batch(classic, codec, setup) if codec

      classic.post({ "pid" => Process.pid })
      kind = Traits.new(@component).spout? ? Classic::SpoutDriver : Classic::BoltDriver
      kind.new(@component, classic, *conf_and_context(setup))
    rescue HostGone
      nil
    end

    private

    def choose_codec(offer)
      return unless offer.is_a?(Hash) && Array(offer["versions"]).include?(Batch::VERSION)

      Array(offer["codecs"]).find { |codec| codec == "json" || (codec == "msgpack" && Codec::Msgpack.available?) }
    end

    def write_pid_file(folder)
      File.write(File.join(folder, Process.pid.to_s), "") if folder
    end

    def accept_batch(classic, codec, setup)
      accepted = Batch::AcceptedOffer.new(@component, setup["polybolt"])
      channel = Channel.new(@input, @output, codec == "json" ? Codec::JsonLines : Codec::Msgpack)
      driver = accepted.driver(channel, *conf_and_context(setup))
      # The handler is installed before the reply, because the host may send SIGTERM as soon as it has the reply.
      driver.catch_sigterm
      classic.post({ "pid" => Process.pid, "polybolt" => accepted.reply(codec) })
      Batch::Jit.enable
      driver
    end

    def conf_and_context(setup) = IndifferentHash.wrap([setup["conf"] || {}, setup["context"] || {}])
  end
end
