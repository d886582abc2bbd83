# frozen_string_literal: true

# The word count as one plain loop. Prints its seconds, then the totals.
require "json"

# The Ruby adapter turns on YJIT for the bolts, so a fair comparison turns it on here too.
RubyVM::YJIT.enable if defined?(RubyVM::YJIT.enable)

started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
counts = Hash.new(0)
File.foreach(ARGV[0], encoding: "utf-8") { |line| line.split.each { |word| counts[word] += 1 } }
totals = JSON.generate(counts)
puts Process.clock_gettime(Process::CLOCK_MONOTONIC) - started, totals
