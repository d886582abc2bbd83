<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

/**
 * Converts between the times that components give and the whole microseconds in which the adapter computes. Whole
 * microseconds keep sums exact, so that windows of 0.1 s do not drift.
 */
final class Seconds
{
    private const MICROS = 1_000_000;
    /**
     * The limit on the size of an event time in seconds, which is the same in every adapter. Below it, a time plus a
     * window's length, in microseconds, fits an integer.
     */
    public const MAX = 4e12;

    /**
     * Converts a time, given as a number, a date or text, to seconds since the epoch. Throws if it is none of these,
     * with an error that calls the value `$what`.
     */
    public static function of(mixed $time, string $what, string $timezone): int|float
    {
        if (\is_int($time) || (\is_float($time) && is_finite($time))) {
            return $time;
        }
        if ($time instanceof \DateTimeInterface) {
            return self::add($time->getTimestamp(), (int) $time->format('u') / self::MICROS);
        }
        if (\is_string($time) && ($number = TimeText::decimal($time)) !== null) {
            return self::of($number, $what, $timezone);
        }
        if (\is_string($time) && ($micros = TimeText::iso8601($time, $timezone)) !== null) {
            return self::fromMicros($micros);
        }
        $found = match (true) {
            \is_string($time) => json_encode($time, JSON_UNESCAPED_SLASHES | JSON_INVALID_UTF8_SUBSTITUTE),
            \is_scalar($time) => var_export($time, true),
            default => get_debug_type($time),
        };
        throw new \InvalidArgumentException(
            "$what must be a number of seconds, ISO 8601 text such as \"2024-05-17T09:30:00Z\" or a DateTimeInterface,"
                . " not $found."
        );
    }

    /** Returns the error for an event time that is too far from 1970: `MAX` seconds or more. */
    public static function beyondLimit(int|float $seconds): \InvalidArgumentException
    {
        return new \InvalidArgumentException(
            "The result of eventTime is $seconds, which is too far from 1970 to be a number of seconds. If it is in"
                . ' microseconds or nanoseconds, divide it by 1e6 or 1e9.'
        );
    }

    /** Converts seconds to whole microseconds. It rounds halves up, as the other adapters do. */
    public static function toMicros(int|float $seconds): int
    {
        if (\is_int($seconds)) {
            return $seconds * self::MICROS;
        }
        $exact = $seconds * self::MICROS;
        $micros = floor($exact);
        return (int) $micros + ($exact - $micros >= 0.5 ? 1 : 0);
    }

    /** Converts microseconds to seconds. The result is an integer if it is a whole number. */
    public static function fromMicros(int $micros): int|float
    {
        // A float cannot hold an integer above 2 ** 53 exactly. For those, the whole seconds and the rest are converted
        // separately.
        return abs($micros) <= 2 ** 53
            ? $micros / self::MICROS
            : intdiv($micros, self::MICROS) + $micros % self::MICROS / self::MICROS;
    }

    /** Writes microseconds as seconds. PHP's own conversion to text would keep only 14 digits. */
    public static function format(int $micros): string
    {
        $text = sprintf('%d.%06d', intdiv(abs($micros), self::MICROS), abs($micros) % self::MICROS);
        return ($micros < 0 ? '-' : '') . rtrim(rtrim($text, '0'), '.');
    }

    /** Rounds seconds to whole microseconds. A time of `MAX` or more from 0, such as infinity, is returned as it is. */
    public static function round(int|float $seconds): int|float
    {
        return abs($seconds) < self::MAX ? self::fromMicros(self::toMicros($seconds)) : $seconds;
    }

    /** Returns the sum in seconds. It is computed in whole microseconds, unless an argument is `MAX` or more from 0. */
    public static function add(int|float $time, int|float $seconds): int|float
    {
        return abs($time) < self::MAX && abs($seconds) < self::MAX
            ? self::fromMicros(self::toMicros($time) + self::toMicros($seconds))
            : $time + $seconds;
    }

    /**
     * Converts a length of time to microseconds. Throws if the result is below `$least` or the length is too large,
     * with an error that calls the value `$what`.
     *
     * @throws \InvalidArgumentException
     */
    public static function duration(int|float $seconds, string $what, int $least = 1): int
    {
        if (abs($seconds) < self::MAX && self::toMicros($seconds) >= $least) {
            return self::toMicros($seconds);
        }
        $wanted = $least === 0 ? '0 or more seconds' : 'a positive number of seconds';
        throw new \InvalidArgumentException("$what must be $wanted, not $seconds.");
    }
}
