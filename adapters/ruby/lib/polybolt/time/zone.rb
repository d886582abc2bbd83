# frozen_string_literal: true

module Polybolt
  # Finds the instant that a local time means in an IANA time zone.
  #
  # Without a gem, Ruby can only use a named zone through the variable TZ, which the whole process shares. To limit the
  # effect on other code, this class sets TZ only for a moment, once for each day that it is asked about, and keeps that
  # day's offsets.
  class Zone
    DAY = 86_400
    MAX_KEPT_DAYS = 100_000
    FOLDERS = %w[/usr/share/zoneinfo /usr/share/lib/zoneinfo /etc/zoneinfo].freeze

    # `name` is the zone's IANA name, or nil for UTC.
    def initialize(name)
      @file = (find_file(name) unless name.nil? || name == "UTC")
      @days = {}
    end

    # Converts a local time in this zone to seconds since the epoch. `local` is the local date and time, converted to
    # seconds as if it were in UTC. A local time that occurs twice, or not at all, is read with the offset from before
    # the clocks changed.
    def instant(local)
      return local unless @file

      @days.clear if @days.size > MAX_KEPT_DAYS
      day = local / DAY
      before, after, change = @days[day] ||= in_zone { offsets_between((day - 1) * DAY, (day + 2) * DAY) }
      local - (change && local >= change + [before, after].max ? after : before)
    end

    private

    # Returns the path of the zone's data file, or raises if there is no valid one. The check is needed because the C
    # library silently uses UTC for a zone that it cannot read.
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
