<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Wait;

/**
 * Holds the `process` calls of a concurrent bolt that have started and not ended. Each call is suspended on a `Wait`.
 */
final class Fibers implements \Countable
{
    /** @var array<int, array{\Fiber, \Closure, Wait}> */
    private array $suspended = [];

    public function __construct(private readonly ?Profile $profile)
    {
    }

    public function count(): int
    {
        return \count($this->suspended);
    }

    /**
     * Starts a call in a new fiber. `$enter` runs each time before the call starts or resumes.
     *
     * @param \Closure $enter
     */
    public function start(\Closure $call, \Closure $enter): void
    {
        $fiber = new \Fiber($call);
        $this->run($fiber, $enter, $fiber->start(...));
    }

    /**
     * Blocks until the wait of a suspended call is over or `$input` can be read. Then resumes each call whose wait is
     * over, and calls `$afterEach` after each one.
     *
     * @param resource|null $input
     * @return bool Whether `$input` can be read.
     */
    public function advance(mixed $input, \Closure $afterEach): bool
    {
        $waits = array_map(static fn (array $call): Wait => $call[2], $this->suspended);
        $this->profile?->enter('waiting');
        $outcomes = Wait::first($input === null ? $waits : $waits + ['input' => new Wait(INF, $input)]);
        $this->profile?->enter('user');
        foreach (array_intersect_key($outcomes, $waits) as $id => $outcome) {
            [$fiber, $enter] = $this->suspended[$id];
            unset($this->suspended[$id]);
            $this->run($fiber, $enter, static fn () => $fiber->resume($outcome));
            $afterEach();
        }
        return ($outcomes['input'] ?? false) === true;
    }

    private function run(\Fiber $fiber, \Closure $enter, \Closure $step): void
    {
        $enter();
        Wait::$processFiber = $fiber;
        $wait = $step();
        while (!$fiber->isTerminated() && !$wait instanceof Wait) {
            $wait = $fiber->throw(new \LogicException(
                'Under concurrency, process may be suspended only through Polybolt\Wait, not by another event loop.'
            ));
        }
        Wait::$processFiber = null;
        if (!$fiber->isTerminated()) {
            $this->suspended[spl_object_id($fiber)] = [$fiber, $enter, $wait];
        }
    }
}
