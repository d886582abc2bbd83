# frozen_string_literal: true

require_relative "batch/jit"
require_relative "batch/terms"
require_relative "framing"
require_relative "wire"

module Polybolt
  # The drivers of Storm's multilang protocol.
  module Classic
    autoload :BoltDriver, "#{__dir__}/classic/bolt_driver"
    autoload :SpoutDriver, "#{__dir__}/classic/spout_driver"
  end

  # The first exchange with the host, which settles the protocol and the codec.
  #
  # This file loads only in `run`, so that a script's own Bundler set-up chooses the versions of json and msgpack.
  class Handshake
    def initialize(component, input, output)
      @component = component
      @input = input
      @output = output
    end

    # The driver for what was agreed, or nil if the host has gone.
    def negotiate
      classic = Wire.new(@input, @output, Framing::Classic)
      setup = classic.next_request
      codec = choose_codec(setup["polybolt"])
      write_pid_file(setup["pidDir"])
      return accept_batch(classic, codec, setup) if codec

      classic.post({ "pid" => Process.pid })
      kind = @component.is_a?(Spout) ? Classic::SpoutDriver : Classic::BoltDriver
      kind.new(@component, classic, *surroundings(setup))
    rescue HostGone
      nil
    end

    private

    def choose_codec(offer)
      return unless offer.is_a?(Hash) && Array(offer["versions"]).include?(Batch::VERSION)

      Array(offer["codecs"]).find { |codec| codec == "json" || (codec == "msgpack" && Framing::Msgpack.available?) }
    end

    def write_pid_file(folder)
      File.write(File.join(folder, Process.pid.to_s), "") if folder
    end

    def accept_batch(classic, codec, setup)
      terms = Batch::Terms.new(@component, setup["polybolt"])
      wire = Wire.new(@input, @output, codec == "json" ? Framing::JsonLines : Framing::Msgpack)
      driver = terms.driver(wire, *surroundings(setup))
      # The host may send it as soon as it has the reply.
      driver.catch_sigterm
      classic.post({ "pid" => Process.pid, "polybolt" => terms.reply(codec) })
      Batch::Jit.enable
      driver
    end

    def surroundings(setup) = IndifferentHash.wrap([setup["conf"] || {}, setup["context"] || {}])
  end
end
