<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** A copy of a bolt's protected settings, which lets the driver read them. */
final class BoltSettings
{
    public function __construct(
        public readonly bool $autoAck,
        public readonly bool $autoAnchor,
        public readonly bool $autoFail,
        public readonly int|float $lateness,
    ) {
    }
}
