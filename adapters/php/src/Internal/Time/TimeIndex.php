<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

/**
 * Keeps a time for each name, and finds the earliest. When a name is removed or its time changes, its old
 * `[time, name]` pair stays in the heap, and is skipped when it reaches the top.
 */
class TimeIndex
{
    /** The heap is rebuilt when its size exceeds twice the number of names plus this number. */
    private const SPARE_HEAP_ITEMS = 1024;

    /** @var array<string, int|float> */
    protected array $times = [];
    /** @var \SplMinHeap<array{int|float, string}> */
    protected \SplMinHeap $heap;

    public function __construct()
    {
        $this->heap = new \SplMinHeap();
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

    protected function index(string $name, int|float $time): void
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
