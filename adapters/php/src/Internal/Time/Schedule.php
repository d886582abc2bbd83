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
    /** Counts the times that an entry has fired, been cancelled or been rolled back out of the schedule. */
    public int $removals = 0;

    private readonly State $entries;
    /** A second index, by the starts of windows. It is kept only once `earliestStart` has been called. */
    private ?TimeIndex $starts = null;

    /** @param \Closure(string, list<mixed>): void $onDue It is called with an entry's name and the removed entry. */
    public function __construct(StateStore $store, private readonly string $letter, private readonly \Closure $onDue)
    {
        parent::__construct();
        $this->entries = $store->table($letter);
    }

    /**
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

    /** For a schedule of windows, returns the earliest start in microseconds. */
    public function earliestStart(): ?int
    {
        if ($this->starts === null) {
            $this->starts = new TimeIndex();
            array_map($this->indexStart(...), array_keys($this->times));
        }
        return $this->starts->earliest();
    }

    /** Call this directly after `earliest`, which takes outdated items off the top of the heap. */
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

    /** A schedule that is made after the state has been restored must call this once. */
    public function indexSavedEntries(): void
    {
        $this->restored([$this->letter => $this->entries->keys()]);
    }

    /** @param array<string, list<string>> $changed What `StateStore::restore` returned. */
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
