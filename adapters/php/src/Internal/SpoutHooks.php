<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** The methods of a spout that its driver calls. `Polybolt\Spout` describes them. */
interface SpoutHooks extends ComponentHooks
{
    /** @return void */
    public function nextTuple();

    /** @return void */
    public function ack(mixed $id);

    /** @return void */
    public function fail(mixed $id);

    /** @return void */
    public function activate();

    /** @return void */
    public function deactivate();
}
