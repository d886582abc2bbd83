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
    /** Every adapter has this limit on event times. Up to it, a time plus a window's length fits an integer. */
    public const MAX = 4e12;

    /** Reads a number of seconds, a date or text. `$what` says in the error what the value is. */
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

    /** Returns the error for an event time that is beyond the limit. */
    public static function beyondLimit(int|float $seconds): \InvalidArgumentException
    {
        return new \InvalidArgumentException(
            "The result of eventTime is $seconds, which is too far from 1970 to be a number of seconds. If it is in"
                . ' microseconds or nanoseconds, divide it by 1e6 or 1e9.'
        );
    }

    /** Rounds halves up, as the other adapters do. */
    public static function toMicros(int|float $seconds): int
    {
        if (\is_int($seconds)) {
            return $seconds * self::MICROS;
        }
        $exact = $seconds * self::MICROS;
        $micros = floor($exact);
        return (int) $micros + ($exact - $micros >= 0.5 ? 1 : 0);
    }

    /** Whole seconds are returned as an integer. */
    public static function fromMicros(int $micros): int|float
    {
        // A float cannot hold a larger integer exactly, so the whole seconds are then divided out first.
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

    /** A time beyond the limit, such as infinity, is returned as it is. */
    public static function round(int|float $seconds): int|float
    {
        return abs($seconds) < self::MAX ? self::fromMicros(self::toMicros($seconds)) : $seconds;
    }

    /** Adds in whole microseconds, unless one of the two is beyond the limit. */
    public static function add(int|float $time, int|float $seconds): int|float
    {
        return abs($time) < self::MAX && abs($seconds) < self::MAX
            ? self::fromMicros(self::toMicros($time) + self::toMicros($seconds))
            : $time + $seconds;
    }

    /**
     * Reads a length of time, and returns it in microseconds, of which it must have at least `$least`.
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
