<?php

declare(strict_types=1);

require_once 'polybolt.php';

/** Emits each word of a line. */
final class Split extends Polybolt\Bolt
{
    public function process(Polybolt\Tuple $tup): void
    {
        foreach (preg_split('/\s+/u', $tup['line'], flags: PREG_SPLIT_NO_EMPTY) as $word) {
            $this->emit([$word]);
        }
    }
}

// A test includes this file only for its class, so the bolt runs only when this file is the main script.
if (realpath($_SERVER['SCRIPT_FILENAME']) === __FILE__) {
    (new Split())->run();
}
