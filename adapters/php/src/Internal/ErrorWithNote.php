<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * Wraps an exception that a hook threw, together with a note from the adapter. The note is shown after the exception's
 * traceback.
 */
final class ErrorWithNote extends \Exception
{
    public function __construct(\Throwable $thrown, string $note)
    {
        parent::__construct($note, previous: $thrown);
    }
}
