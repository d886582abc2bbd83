# frozen_string_literal: true

module Polybolt
  module Batch
    # Turns on YJIT, which saves about a third of a task's work per tuple. A running program can turn it on only in Ruby
    # 3.3 and later.
    module Jit
      # Ruby keeps no record of its command-line options, so they are read from this Linux file.
      COMMAND_LINE = "/proc/self/cmdline"

      class << self
        def enable
          RubyVM::YJIT.enable if defined?(RubyVM::YJIT.enable) && !user_has_chosen?
        end

        private

        def user_has_chosen?
          options = [ENV.fetch("RUBYOPT", "").b, File.readable?(COMMAND_LINE) ? File.binread(COMMAND_LINE) : ""]
          ENV.key?("RUBY_YJIT_ENABLE") || options.any?(/--[\w=,-]*jit/)
        end
      end
    end
  end
end
