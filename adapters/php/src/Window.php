<?php

declare(strict_types=1);

namespace Polybolt;

/**
 * The window that a result is for. It runs from `start` to just before `end`, in seconds since the epoch or in tuple
 * numbers.
 */
final class Window
{
    /** @param bool $final False for an early result. */
    public function __construct(
        public readonly mixed $key,
        public readonly int|float $start,
        public readonly int|float $end,
        public readonly bool $final,
    ) {
    }
}
