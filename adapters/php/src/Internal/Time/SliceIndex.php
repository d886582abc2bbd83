<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

/**
 * Finds the slices of a key that lie in a window. A slice is a span of time whose tuples are folded once, for all the
 * sliding windows that contain it. This index is not saved, but is rebuilt from the table of slices.
 */
final class SliceIndex
{
    /** @var array<string, list<int>> For each key, the starts of its slices. The earliest may have been deleted. */
    private array $starts = [];
    /** @var array<string, true> The keys whose starts must be sorted before they are next read. */
    private array $unsorted = [];
    /**
     * For each key whose list in `$starts` still begins with deleted slices, the time below which they are deleted.
     *
     * @var array<string, int>
     */
    private array $deletedBelow = [];

    public function add(string $key, int $start): void
    {
        if (isset($this->starts[$key]) && $start < end($this->starts[$key])) {
            $this->unsorted[$key] = true;
        }
        $this->starts[$key][] = $start;
    }

    /** @return list<int> The starts from `$from` to just before `$to`, in order. */
    public function between(string $key, int $from, int $to): array
    {
        if (isset($this->unsorted[$key])) {
            sort($this->starts[$key]);
            unset($this->unsorted[$key]);
        }
        $starts = $this->starts[$key] ?? [];
        $first = SortedList::countBelow($starts, $from);
        return \array_slice($starts, $first, SortedList::countBelow($starts, $to) - $first);
    }

    /**
     * Records that the key's slices which start before `$limit` are deleted. Call this after `between`, which sorts the
     * key's starts.
     */
    public function removeBelow(string $key, int $limit): void
    {
        $starts = $this->starts[$key] ?? [];
        $deleted = SortedList::countBelow($starts, $limit);
        unset($this->deletedBelow[$key]);
        if ($deleted === \count($starts)) {
            unset($this->starts[$key]);
        } elseif (2 * $deleted >= \count($starts)) {
            // Removing from the front of a list moves all the rest, so starts are removed many at a time.
            $this->starts[$key] = \array_slice($starts, $deleted);
        } elseif ($deleted > 0) {
            $this->deletedBelow[$key] = $limit;
        }
    }

    /**
     * Removes the starts of deleted slices that `removeBelow` has left in the index. Call this first in a rollback,
     * because the windows that contained those slices may open again.
     */
    public function forgetDeleted(): void
    {
        foreach ($this->deletedBelow as $key => $limit) {
            $this->starts[$key] = $this->between($key, $limit, PHP_INT_MAX);
        }
        $this->deletedBelow = [];
    }

    /**
     * Adds slices of a key to the index, or removes them from it.
     *
     * @param array<int, bool> $exists By start, whether the key now has that slice.
     */
    public function update(string $key, array $exists): void
    {
        $starts = array_keys(array_filter($exists + array_fill_keys($this->starts[$key] ?? [], true)));
        unset($this->starts[$key], $this->unsorted[$key]);
        foreach ($starts as $start) {
            $this->add($key, $start);
        }
    }
}
