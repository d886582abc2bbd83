<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Batch;
use Polybolt\Tuple;

/** The methods of a bolt that its driver calls. `Polybolt\Bolt` describes them. */
interface BoltHooks extends ComponentHooks
{
    /** @return void */
    public function process(Tuple $tup);

    /** @return void */
    public function processMany(Batch $batch);

    /** @return int|float|string|\DateTimeInterface */
    public function eventTime(Tuple $tup);

    /** @return void */
    public function onTimer(mixed $key, int|float $time);

    /** @return void */
    public function processTick();

    /** @return void */
    public function flush();

    /** @return void */
    public function finish();
}
