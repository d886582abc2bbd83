<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Tuple;
use Polybolt\Window;

/** The methods of a window bolt that its open windows call. `Polybolt\WindowBolt` describes them. */
interface WindowHooks extends BoltHooks
{
    /** @return mixed */
    public function start();

    /** @return mixed */
    public function fold(mixed $acc, Tuple $tup);

    /** @return void */
    public function result(Window $window, mixed $acc);

    /** @return mixed */
    public function key(Tuple $tup);

    /** @return mixed */
    public function merge(mixed $earlier, mixed $later);

    /**
     * @param array<array-key, mixed> $values
     * @return list<int>|null
     */
    public function emit(array $values, ?string $stream = null): ?array;
}
