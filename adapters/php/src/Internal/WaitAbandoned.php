<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * Thrown by a spout's `waiting` to end the running hook when the host needs the spout. It is an Error so that
 * `catch (Exception)` does not catch it.
 */
final class WaitAbandoned extends \Error
{
}
