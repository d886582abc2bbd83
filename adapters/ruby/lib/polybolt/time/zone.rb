# frozen_string_literal: true

module Polybolt
  # Finds the instant that a local time means in an IANA time zone.
  #
  # Without a gem, Ruby can only use a named zone through the variable TZ, which the whole process shares. So TZ is set
  # for a moment, once for each day that is asked about, and the answer is kept.
  class Zone
    DAY = 86_400
    MAX_KEPT_DAYS = 100_000
    FOLDERS = %w[/usr/share/zoneinfo /usr/share/lib/zoneinfo /etc/zoneinfo].freeze

    # `name` is nil for UTC.
    def initialize(name)
      @file = (find_file(name) unless name.nil? || name == "UTC")
      @days = {}
    end

    # `local` is a local time, given as the seconds that it would be in UTC. A local time that occurs twice, or not at
    # all, is read with the offset from before the change.
    def instant(local)
      return local unless @file

      @days.clear if @days.size > MAX_KEPT_DAYS
      day = local / DAY
      before, after, change = @days[day] ||= in_zone { offsets_between((day - 1) * DAY, (day + 2) * DAY) }
      local - (change && local >= change + [before, after].max ? after : before)
    end

    private

    # The file is checked here, because the C library uses UTC for a zone that it cannot read, and reports nothing.
    def find_file(name)
      files = (ENV.key?("TZDIR") ? [ENV.fetch("TZDIR")] : FOLDERS).map { |folder| File.expand_path(name, folder) }
      files.find { |file| File.file?(file) && File.binread(file, 4) == "TZif" } or
        raise Error, "this machine has no data for the timezone #{name.inspect} (there is no zone file " \
                     "#{files.first}); install the package tzdata, or set TZDIR to the folder that has the zones"
    end

    # Returns the offsets from UTC at two instants and, if they differ, the instant of the change.
    def offsets_between(first, last)
      before, after = [first, last].map { |instant| Time.at(instant).utc_offset }
      [before, after, ((first..last).bsearch { |instant| Time.at(instant).utc_offset != before } if before != after)]
    end

    def in_zone
      original = ENV.fetch("TZ", nil)
      ENV["TZ"] = ":#{@file}"
      yield
    ensure
      ENV["TZ"] = original
    end
  end
end
