<?php

declare(strict_types=1);

namespace Polybolt\Testing;

/**
 * A harness throws this if state cannot be saved, or if a hook without an input, such as `finish`, throws. The message
 * is what the host would log.
 */
final class HookError extends \RuntimeException
{
}
