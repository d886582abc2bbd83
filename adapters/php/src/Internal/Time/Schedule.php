<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Internal\State\StateStore;
use Polybolt\State;

/**
 * Finds the entry of a saved table that is due first. Each entry is a list that begins with its time.
 *
 * Only the table is saved, and the heap is an index of it. When an entry is removed or its time changes, its old item
 * stays in the heap, and is skipped when it reaches the top.
 */
final class Schedule
{
    /** The heap is rebuilt when it has this many items more than twice the size of the table. */
    private const SPARE_HEAP_ITEMS = 1024;

    private readonly State $entries;
    /** @var array<string, int|float> */
    private array $times = [];
    /** @var \SplMinHeap<array{int|float, string}> */
    private \SplMinHeap $heap;

    /** @param \Closure(string, list<mixed>): void $onDue It is called with an entry's name and the removed entry. */
    public function __construct(StateStore $store, private readonly string $letter, private readonly \Closure $onDue)
    {
        $this->entries = $store->table($letter);
        $this->heap = new \SplMinHeap();
    }

    /**
     * @param string $name It must not look like an integer, because PHP would turn such an array key into one.
     * @param list<mixed> $entry
     */
    public function set(string $name, array $entry): void
    {
        $this->entries[$name] = $entry;
        $this->index($name, $entry[0]);
    }

    public function cancel(string $name): void
    {
        unset($this->entries[$name], $this->times[$name]);
    }

    public function timeOf(string $name): int|float|null
    {
        return $this->times[$name] ?? null;
    }

    public function earliest(): int|float|null
    {
        for (; !$this->heap->isEmpty(); $this->heap->extract()) {
            [$time, $name] = $this->heap->top();
            if ($this->timeOf($name) === $time) {
                return $time;
            }
        }
        return null;
    }

    public function latest(): int|float
    {
        return $this->times === [] ? -INF : max($this->times);
    }

    /** @return array<string, int|float> The time of each entry, by its name. */
    public function times(): array
    {
        return $this->times;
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
                unset($this->times[$name]);
            } else {
                $this->index($name, $entry[0]);
            }
        }
    }

    private function index(string $name, int|float $time): void
    {
        if ($this->timeOf($name) === $time) {
            return;
        }
        $this->times[$name] = $time;
        $this->heap->insert([$time, $name]);
        if (\count($this->heap) > 2 * \count($this->times) + self::SPARE_HEAP_ITEMS) {
            $this->heap = new \SplMinHeap();
            foreach ($this->times as $name => $time) {
                $this->heap->insert([$time, $name]);
            }
        }
    }
}
