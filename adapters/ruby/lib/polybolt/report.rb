# frozen_string_literal: true

module Polybolt
  # Turns log messages and exceptions into text that every codec can carry.
  module Report
    LEVELS = %i[trace debug info warn error].freeze
    MAX_TEXT_BYTES = 1 << 20
    MAX_FRAMES = 50
    MAX_CAUSES = 5
    ADAPTER_FILES = "#{__dir__}/".freeze

    class << self
      def log(message, level)
        number = LEVELS.index(level.to_sym)
        raise Error, "#{level.inspect} is not a log level; use one of #{LEVELS.inspect}" unless number

        { "command" => "log", "msg" => text(message.to_s), "level" => number }
      end

      def brief(value) = value.inspect[0, 200]

      def error(description)
        { "command" => "error", "msg" => text(description) }
      end

      # Describes the exception and its causes as Ruby does, but leaves out the adapter's own stack frames.
      def traceback(error)
        chain = Enumerator.produce(error) { |effect| effect.cause or raise StopIteration }
        description = chain.first(MAX_CAUSES).map { |link| describe(link) }.join("\ncaused by ")
        [description, *error.instance_variable_get(:@polybolt_note)].join("\n")
      end

      # Attaches a note to an exception. `traceback` puts the note at the end of the exception's description.
      def add_note(error, note)
        error.instance_variable_set(:@polybolt_note, text(note)) unless error.frozen?
      end

      private

      def describe(error)
        frames = (error.backtrace || []).map { |frame| text(frame) }.reject { |frame| adapter_frame?(frame) }
        place, *callers = frames.first(MAX_FRAMES)
        headline = [place, "#{text(error.message.to_s)} (#{error.class})"].compact.join(": ")
        [headline, *callers].join("\n\tfrom ")
      end

      def adapter_frame?(frame)
        frame.start_with?(text(ADAPTER_FILES))
      end

      def text(string)
        string.byteslice(0, MAX_TEXT_BYTES).force_encoding(Encoding::UTF_8).scrub
      end
    end
  end
end
