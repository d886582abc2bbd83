<?php

declare(strict_types=1);

namespace Polybolt;

use Polybolt\Internal\Time\Seconds;
use Polybolt\Internal\Time\Shape;

/** Windows that end when a key has had no tuple for `$gap` seconds. */
final class Session
{
    /** The time without a tuple after which a session ends, in microseconds. */
    private readonly int $gap;

    public function __construct(int|float $gap)
    {
        $this->gap = Seconds::duration($gap, "A session's gap");
    }

    /** @internal */
    public function shape(string $clock): Shape
    {
        return new Shape('session', $this->gap, null, $clock);
    }
}
