<?php

declare(strict_types=1);

namespace Polybolt;

use Polybolt\Internal\Time\Seconds;
use Polybolt\Internal\Time\Shape;

/** Windows that overlap: `new Sliding(60, every: 10)` in seconds, or `new Sliding(count: 100, every: 10)` in tuples. */
class Sliding
{
    /**
     * The most windows that one tuple may be in. A tuple is folded into each of its windows, so a higher number would
     * stall the bolt.
     */
    private const MAX_OVERLAP = 100_000;

    private readonly bool $byCount;
    /**
     * A window's length, and the distance between the starts of windows. Both are in microseconds, or in tuples for
     * count windows.
     */
    private readonly int $length;
    private readonly int $every;

    public function __construct(int|float|null $length = null, int|float|null $every = null, ?int $count = null)
    {
        if (($length === null) === ($count === null) || $every === null) {
            throw new \InvalidArgumentException(
                'A window takes either a length in seconds or count:, and a sliding one takes every: too.'
            );
        }
        $this->byCount = $count !== null;
        if ($this->byCount && ($count < 1 || !\is_int($every) || $every < 1)) {
            throw new \InvalidArgumentException("A window's count and every must be positive integers.");
        }
        $this->length = $count ?? Seconds::duration($length, "A window's length");
        $this->every = $this->byCount ? $every : Seconds::duration($every, "A window's every");
        if ($this->length / $this->every > self::MAX_OVERLAP) {
            throw new \InvalidArgumentException(
                'Each tuple would be in more than ' . self::MAX_OVERLAP . ' windows. Make every larger.'
            );
        }
    }

    /** @internal */
    public function shape(string $clock): Shape
    {
        return $this->byCount
            ? new Shape('count', $this->length, $this->every)
            : new Shape('time', $this->length, $this->every, $clock);
    }
}
