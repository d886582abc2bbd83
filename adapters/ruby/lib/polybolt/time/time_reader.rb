# frozen_string_literal: true

require_relative "seconds"
require_relative "zone"

module Polybolt
  # Reads the forms in which a bolt may give a time: a number of seconds, text, a Time, a Date or a DateTime.
  class TimeReader
    DECIMAL = /\A[+-]?\d+(?:\.\d+)?\z/
    ISO_8601 = /\A(\d{4})-(\d\d)-(\d\d)
                (?:[T\ ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?)?
                (Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?\z/ix
    JULIAN_DAY_OF_1970 = 2_440_588

    def initialize(timezone)
      @timezone = timezone
    end

    # Returns the Zone in which a time with no zone is read. Raises if the machine has no data for that zone.
    def zone = @zone ||= Zone.new(@timezone)

    # Converts a time to seconds since the epoch, as an Integer or a Float. Raises if it cannot be read, with an error
    # that calls the value `name`.
    def read(time, name)
      return time if time.is_a?(Integer) || (time.is_a?(Float) && time.finite?)

      convert(time) or
        raise Error, "#{name} is #{Report.brief(time)}; give a number of seconds, a Time, a Date, or a valid date as " \
                     'ISO 8601 text, such as "2023-11-14", "2023-11-14 22:13:20" or "2023-11-14T22:13:20.5+01:00"'
    end

    private

    def convert(time)
      return from_text(time.b.strip) if time.is_a?(String)
      return time.subsec.zero? ? time.to_i : time.to_f if time.is_a?(Time)
      return time.to_f if Seconds.number?(time)

      from_date(time) if defined?(::Date) && time.is_a?(::Date)
    end

    def from_date(date)
      date.is_a?(::DateTime) ? convert(date.to_time) : zone.instant((date.jd - JULIAN_DAY_OF_1970) * Zone::DAY)
    end

    def from_text(text)
      return text.include?(".") ? text.to_f : text.to_i if DECIMAL.match?(text)

      match = ISO_8601.match(text) or return
      *fields, fraction, offset = match.captures
      local = local_seconds(*fields.map!(&:to_i)) or return
      whole = offset ? local - offset_seconds(offset) : zone.instant(local)
      fraction ? rounded(whole + Rational(fraction.to_i, 10**fraction.size)) : whole
    end

    # Returns the seconds since the epoch of a date and time of day, read as UTC. Returns nil for an impossible date,
    # such as 30 February, which `Time.utc` by itself would read as a day in March.
    def local_seconds(year, month, day, *clock)
      return unless month.between?(1, 12) && day.between?(1, 31)

      time = Time.utc(year, month, day, *clock)
      time.to_i if time.day == day
    end

    def offset_seconds(offset)
      return 0 if offset.size == 1

      minutes = (offset[1, 2].to_i * 60) + (offset.size > 3 ? offset[-2, 2].to_i : 0)
      minutes * (offset.start_with?("-") ? -60 : 60)
    end

    def rounded(seconds) = Seconds.from_micros(Seconds.to_micros(seconds))
  end
end
