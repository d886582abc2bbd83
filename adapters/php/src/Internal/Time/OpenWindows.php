<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Internal\State\Key;
use Polybolt\Internal\State\StateStore;
use Polybolt\Internal\WindowHooks;
use Polybolt\State;
use Polybolt\Tuple;
use Polybolt\Window;

/**
 * Folds a window bolt's tuples into its open windows, and closes those windows. A subclass decides which windows a
 * tuple belongs to.
 */
abstract class OpenWindows
{
    protected readonly Schedule $earlyResults;
    protected readonly SavedShape $savedShape;
    protected readonly int|float|null $early;

    /** @param State $windows The table that holds the windows. */
    public function __construct(
        StateStore $store,
        protected readonly State $windows,
        protected readonly TimerService $service,
        protected readonly WindowHooks $bolt,
        public readonly Shape $shape,
        int|float|null $early,
    ) {
        $this->savedShape = new SavedShape($store, $service->metadata, $shape);
        $this->early = $early === null ? null : Seconds::fromMicros(Seconds::duration($early, '$early', least: 0));
        $giveEarlyResult = fn (string $name) => $this->giveResult($name, $this->windows[$name], false);
        $this->earlyResults = new Schedule($store, 'e', $giveEarlyResult);
        $this->earlyResults->indexSavedEntries();
        $service->addEarlyResults($this->earlyResults);
    }

    abstract public function add(Tuple $tup): void;

    /** @return \Generator<\Closure> Each closes one of the open windows, in order of their ends. */
    abstract public function closeAll(): \Generator;

    /**
     * Runs after state has been restored, so that a subclass can update what it keeps outside the saved tables.
     *
     * @param array<string, list<string>> $changed What `StateStore::restore` returned.
     */
    public function restored(array $changed): void
    {
    }

    /** @return iterable<\Closure> The hooks that must run before the watermark may be lowered. */
    public function beforeWatermarkReset(): iterable
    {
        return [];
    }

    /** Converts a window's stored start or end to what the component sees: seconds, or a tuple number. */
    abstract protected function bound(int $position): int|float;

    protected function fold(string $name, Tuple $tup): void
    {
        $entry = &$this->windows[$name];
        $wasNull = $entry[StoredWindows::ACC] === null;
        $entry[StoredWindows::ACC] = $this->bolt->fold(self::take($entry), $tup)
            ?? self::nullReturned('fold', $wasNull);
        if ($this->early !== null) {
            $this->scheduleEarlyResult($name);
        }
    }

    protected function scheduleEarlyResult(string $name): void
    {
        if ($this->earlyResults->timeOf($name) === null) {
            $this->earlyResults->set($name, [$this->service->wallTime() + $this->early]);
        }
    }

    /**
     * Returns the accumulator that `result` gets for a window.
     *
     * @param list<mixed> $entry
     */
    protected function accumulator(string $name, array $entry): mixed
    {
        return $entry[StoredWindows::ACC];
    }

    /**
     * Handles a null result from the hook `fold` or `merge`. Returns null if the accumulator was null before too.
     * Otherwise it throws, because the hook has probably forgotten `return`.
     */
    protected static function nullReturned(string $hook, bool $wasNull): mixed
    {
        return $wasNull ? null : throw new \LogicException(
            "$hook returned null. It must return the accumulator, also when it changes it in place."
        );
    }

    /**
     * Calls the bolt's `result` hook for the last time for a window that has already been removed from its table.
     *
     * @param list<mixed> $entry
     */
    protected function close(string $name, array $entry): void
    {
        $this->earlyResults->cancel($name);
        $this->giveResult($name, $entry, true);
    }

    /**
     * Returns the accumulator of a window's entry, and leaves null in its place. The hook `fold` can then append to an
     * array without PHP copying it. If `fold` throws, the rollback puts the accumulator back.
     *
     * @param list<mixed> $entry
     */
    protected static function take(array &$entry): mixed
    {
        $acc = $entry[StoredWindows::ACC];
        $entry[StoredWindows::ACC] = null;
        return $acc;
    }

    /** @param list<mixed> $entry */
    private function giveResult(string $name, array $entry, bool $final): void
    {
        [$start, $key] = StoredWindows::parseName($name);
        $window = new Window(Key::ofText($key), $this->bound($start), $this->bound($entry[StoredWindows::END]), $final);
        $this->bolt->result($window, $this->accumulator($name, $entry));
    }
}
