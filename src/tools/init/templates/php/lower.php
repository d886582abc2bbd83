<?php

declare(strict_types=1);

require_once 'polybolt.php';

/** Puts the letters A to Z in lower case. */
final class Lower extends Polybolt\Bolt
{
    public function process(Polybolt\Tuple $tup): void
    {
        $this->emit([strtolower($tup['word'])]);
    }
}

// A test includes this file only for its class, so the bolt runs only when this file is the main script.
if (realpath($_SERVER['SCRIPT_FILENAME']) === __FILE__) {
    (new Lower())->run();
}
