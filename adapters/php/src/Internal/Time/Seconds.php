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
    private const MAX = 4e12;

    /** Reads a number of seconds or a date. `$what` says in the error what the value is. */
    public static function of(mixed $time, string $what): int|float
    {
        if ($time instanceof \DateTimeInterface) {
            return self::fromMicros($time->getTimestamp() * self::MICROS + (int) $time->format('u'));
        }
        if (\is_int($time) || (\is_float($time) && is_finite($time))) {
            return $time;
        }
        $found = \is_scalar($time) ? var_export($time, true) : get_debug_type($time);
        throw new \InvalidArgumentException("$what must be a number of seconds or a DateTimeInterface, not $found.");
    }

    /** Reads the result of the hook `eventTime`. */
    public static function ofEvent(mixed $time): int|float
    {
        $seconds = \is_int($time) ? $time : self::of($time, 'The result of eventTime');
        return abs($seconds) < self::MAX ? $seconds : throw new \InvalidArgumentException(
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
