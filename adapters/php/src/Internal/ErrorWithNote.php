<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** Carries what a hook threw, with a line from the adapter that is put after its traceback. */
final class ErrorWithNote extends \Exception
{
    public function __construct(\Throwable $thrown, string $note)
    {
        parent::__construct($note, previous: $thrown);
    }
}
