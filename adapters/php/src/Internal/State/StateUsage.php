<?php

declare(strict_types=1);

namespace Polybolt\Internal\State;

/**
 * Records whether a task has used its state, or the adapter's tables for timers and windows. The host is told at the
 * first use.
 */
final class StateUsage
{
    public bool $used = false;

    /** The reason why state may not be used, or null if it may. */
    public ?string $refusal = null;

    public function __construct(private readonly \Closure $onFirstUse)
    {
    }

    public function record(): void
    {
        if (!$this->used) {
            if ($this->refusal !== null) {
                throw new \LogicException($this->refusal);
            }
            $this->used = true;
            ($this->onFirstUse)();
        }
    }
}
