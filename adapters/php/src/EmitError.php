<?php

declare(strict_types=1);

namespace Polybolt;

/** This error is thrown for a tuple that cannot be emitted. No part of that tuple has been sent. */
final class EmitError extends \LogicException
{
    /** @internal */
    public static function notRunning(object $component): self
    {
        return new self(get_debug_type($component) . ' is not running yet: do this in prepare or a later hook.');
    }
}
