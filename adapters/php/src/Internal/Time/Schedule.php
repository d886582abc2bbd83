<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Internal\State\StateStore;
use Polybolt\State;

/**
 * Finds the entry of a saved table that is due first. Each entry is a list that begins with its time.
 *
 * Only the table is saved. The index of its times is rebuilt from it.
 */
final class Schedule extends TimeIndex
{
    /** Counts how often an entry has left the schedule, by firing, by being cancelled or through a rollback. */
    public int $removals = 0;

    private readonly State $entries;
    /** An index of the scheduled windows by their start. It is null until `earliestStart` is first called. */
    private ?TimeIndex $starts = null;

    /** @param \Closure(string, list<mixed>): void $onDue It is called with an entry's name and the removed entry. */
    public function __construct(StateStore $store, private readonly string $letter, private readonly \Closure $onDue)
    {
        parent::__construct();
        $this->entries = $store->table($letter);
    }

    /**
     * Adds or replaces an entry. The first element of `$entry` is the time at which it is due.
     *
     * @param string $name It must not look like an integer, because PHP would turn such an array key into one.
     * @param list<mixed> $entry
     */
    public function set(string $name, array $entry): void
    {
        $this->entries[$name] = $entry;
        $this->remember($name, $entry[0]);
    }

    public function cancel(string $name): void
    {
        unset($this->entries[$name]);
        $this->forget($name);
    }

    /**
     * Returns the earliest start of any scheduled window in microseconds, or null if there is none. Use it only on a
     * schedule whose entries are windows.
     */
    public function earliestStart(): ?int
    {
        if ($this->starts === null) {
            $this->starts = new TimeIndex();
            array_map($this->indexStart(...), array_keys($this->times));
        }
        return $this->starts->earliest();
    }

    /**
     * Removes the entry that is due first, and calls `$onDue` with it. Call this directly after `earliest`, which makes
     * sure that the top of the heap is not outdated.
     */
    public function fireEarliest(): void
    {
        $this->fire($this->heap->extract()[1]);
    }

    public function fire(string $name): void
    {
        $entry = $this->entries[$name];
        $this->cancel($name);
        ($this->onDue)($name, $entry);
    }

    /**
     * Adds the entries that are already in the table to the index of times. Call this once on a schedule that is made
     * after the state has been restored.
     */
    public function indexSavedEntries(): void
    {
        $this->restored([$this->letter => $this->entries->keys()]);
    }

    /**
     * Brings the index of times up to date after state has been restored.
     *
     * @param array<string, list<string>> $changed What `StateStore::restore` returned.
     */
    public function restored(array $changed): void
    {
        foreach ($changed[$this->letter] ?? [] as $name) {
            $entry = $this->entries->savedValue($name);
            if ($entry === null) {
                $this->forget($name);
            } else {
                $this->remember($name, $entry[0]);
            }
        }
    }

    private function indexStart(string $name): void
    {
        $this->starts->index($name, StoredWindows::parseName($name)[0]);
    }

    private function remember(string $name, int|float $time): void
    {
        if ($this->starts !== null && !isset($this->times[$name])) {
            $this->indexStart($name);
        }
        $this->index($name, $time);
    }

    private function forget(string $name): void
    {
        unset($this->times[$name]);
        ++$this->removals;
        if ($this->starts !== null) {
            unset($this->starts->times[$name]);
        }
    }
}
