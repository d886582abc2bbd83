<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** Ends a spout's hook from inside `waiting`. It is an Error so that `catch (Exception)` does not catch it. */
final class WaitAbandoned extends \Error
{
}
