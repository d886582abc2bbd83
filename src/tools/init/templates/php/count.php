<?php

declare(strict_types=1);

require_once 'polybolt.php';

/** Counts in `state`, which survives crashes, and emits the totals when the input has ended. */
final class Count extends Polybolt\Bolt
{
    public function process(Polybolt\Tuple $tup): void
    {
        $this->state[$tup['word']]++;
    }

    public function finish(): void
    {
        foreach ($this->state as $word => $count) {
            $this->emit([$word, $count]);
        }
    }
}

// A test includes this file only for its class, so the bolt runs only when this file is the main script.
if (realpath($_SERVER['SCRIPT_FILENAME']) === __FILE__) {
    (new Count())->run();
}
