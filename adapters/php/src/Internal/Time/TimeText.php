<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

/** Reads a time that is given as text: ISO 8601, or a decimal number of seconds. */
final class TimeText
{
    private const DECIMAL = '/^\s*[+-]?\d+(\.\d+)?\s*$/';
    private const ISO_8601 = '/^\s* (\d{4})-(\d\d)-(\d\d)
        (?: [T ] ([01]\d|2[0-3]) : ([0-5]\d) (?: : ([0-5]\d) (?: [.,] (\d+) )? )? )?
        ( Z | ([+-]) ([01]\d|2[0-3]) (?: :? ([0-5]\d) )? )? \s*$/ix';
    private const DAY_SECONDS = 86400;

    /** @var array<string, \DateTimeZone> */
    private static array $zones = [];

    /** Returns the number that the decimal text stands for, or null if the text is not a decimal number. */
    public static function decimal(string $text): int|float|null
    {
        return preg_match(self::DECIMAL, $text) ? +$text : null;
    }

    /**
     * Converts ISO 8601 text to microseconds since the epoch. Text with no zone is read in `$timezone`. Returns null if
     * the text is not ISO 8601 or its date does not exist.
     */
    public static function iso8601(string $text, string $timezone): ?int
    {
        if (!preg_match(self::ISO_8601, $text, $parts, PREG_UNMATCHED_AS_NULL)) {
            return null;
        }
        [, $year, $month, $day, $hour, $minute, $second, $fraction, $zone, $sign, $zoneHours, $zoneMinutes] = $parts;
        if (!checkdate((int) $month, (int) $day, (int) $year)) {
            return null;
        }
        $local = self::at(0)->setDate((int) $year, (int) $month, (int) $day)->getTimestamp()
            + 3600 * (int) $hour + 60 * (int) $minute + (int) $second;
        $offset = $zone === null
            ? self::offsetOfLocalTime($local, self::$zones[$timezone] ??= self::loadZone($timezone))
            : ($sign === '-' ? -60 : 60) * (60 * (int) $zoneHours + (int) $zoneMinutes);
        $tenthsOfMicros = (int) substr("{$fraction}0000000", 0, 7);
        return ($local - $offset) * 1_000_000 + intdiv($tenthsOfMicros + 5, 10);
    }

    /**
     * Returns the zone's offset from UTC, in seconds, at a local time. A local time that occurs twice, or not at all,
     * has the offset from before the clocks changed.
     */
    private static function offsetOfLocalTime(int $local, \DateTimeZone $zone): int
    {
        $before = $zone->getOffset(self::at($local - self::DAY_SECONDS));
        if ($zone->getOffset(self::at($local - $before)) === $before) {
            return $before;
        }
        $after = $zone->getOffset(self::at($local + self::DAY_SECONDS));
        return $zone->getOffset(self::at($local - $after)) === $after ? $after : $before;
    }

    /**
     * Returns the time zone with this IANA name, or throws if PHP does not know it. `new DateTimeZone` is not used,
     * because it reads a name such as CET as a fixed offset with no summer time.
     */
    private static function loadZone(string $name): \DateTimeZone
    {
        $default = date_default_timezone_get();
        if (!@date_default_timezone_set($name)) {
            throw new \RuntimeException("PHP does not know the timezone \"$name\". Update its time zone database.");
        }
        $zone = (new \DateTimeImmutable())->getTimezone();
        date_default_timezone_set($default);
        return $zone;
    }

    private static function at(int $seconds): \DateTimeImmutable
    {
        static $epoch = new \DateTimeImmutable('@0');
        return $epoch->setTimestamp($seconds);
    }
}
