<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * The methods of a component that the adapter calls. Drivers depend on this interface and the ones that extend it, and
 * not on `Spout` and `Bolt`. Those classes create the drivers, so depending on them would form a cycle.
 */
interface ComponentHooks
{
    /**
     * @param array<string, mixed> $conf
     * @param array<string, mixed> $context
     * @return void
     */
    public function prepare(array $conf, array $context);

    /** @return void */
    public function close();

    public function log(string $message): void;
}
