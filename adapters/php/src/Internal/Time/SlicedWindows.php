<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Internal\State\Key;
use Polybolt\Internal\State\StateStore;
use Polybolt\Internal\State\Value;
use Polybolt\Internal\WindowHooks;
use Polybolt\State;
use Polybolt\Tuple;

/**
 * Overlapping time windows of a bolt that defines `merge`. Each tuple is folded once, into a slice of time, and a
 * window's result is its slices merged in order.
 *
 * A stored window usually has no accumulator of its own. It may have one, for example because the bolt had no `merge`
 * when the window opened. The slices are then merged into that accumulator.
 */
final class SlicedWindows extends TimeWindows
{
    private readonly State $slices;
    private readonly int $sliceLength;
    private SliceIndex $index;
    /**
     * On the wall clock, the time up to which windows have closed, in microseconds. A tuple that arrives at an earlier
     * clock time is treated as if it arrived at this time.
     */
    private int $closedUpTo = PHP_INT_MIN;
    /** @var array<string, true> The slices whose windows are all known to have an early result scheduled. */
    private array $scheduled = [];
    /**
     * The value of `$earlyResults->removals` when `$scheduled` was last emptied. If the two differ, an early result has
     * left the schedule since, and `$scheduled` is out of date.
     */
    private int $removalsSeen = 0;

    public function __construct(
        StateStore $store,
        TimerService $service,
        WindowHooks $bolt,
        Shape $shape,
        int|float|null $early,
        ?string $lateStream,
    ) {
        parent::__construct($store, $service, $bolt, $shape, $early, $lateStream);
        $this->sliceLength = self::greatestCommonDivisor($shape->length, $shape->every);
        $this->slices = $store->table(StoredWindows::SLICES);
        $this->index = new SliceIndex();
        $this->restored([StoredWindows::SLICES => $this->slices->keys()]);
    }

    public function add(Tuple $tup): void
    {
        $time = max(Seconds::toMicros($this->service->now()), $this->closedUpTo);
        $firstEnd = $this->shape->firstStartEndingAfter($time) + $this->shape->length;
        if (Seconds::fromMicros($firstEnd) <= $this->service->watermark()) {
            $this->handleLate($tup);
            return;
        }
        $key = Key::text($this->bolt->key($tup));
        $start = $time - ($time % $this->sliceLength + $this->sliceLength) % $this->sliceLength;
        $name = "w$start $key";
        try {
            $slice = &$this->slices[$name];
            $slice ??= $this->openSlice($start, $key);
            $wasNull = $slice[StoredWindows::ACC] === null;
            $slice[StoredWindows::ACC] = $this->bolt->fold(self::take($slice), $tup)
                ?? self::nullReturned('fold', $wasNull);
        } catch (\Throwable $thrown) {
            throw $this->nameWindows($thrown, $this->shape->startsAround($time), $key);
        }
        if ($this->early !== null) {
            $this->scheduleEarlyResults($name, $start, $key);
        }
    }

    public function restored(array $changed): void
    {
        $this->index->forgetDeleted();
        $exists = [];
        foreach ($changed[StoredWindows::SLICES] ?? [] as $name) {
            [$start, $key] = StoredWindows::parseName($name);
            $exists[$key][$start] = $this->slices->savedValue($name) !== null;
        }
        array_map($this->index->update(...), array_keys($exists), $exists);
    }

    /**
     * Yields closures that merge the slices into the open windows, and then deletes the slices. This is needed before
     * the watermark is lowered: a closed window can then open again, and must hold only the tuples that come later.
     */
    public function beforeWatermarkReset(): iterable
    {
        foreach (array_keys($this->ends->times()) as $name) {
            yield function () use ($name): void {
                $entry = $this->windows[$name];
                $this->put($name, $entry[StoredWindows::END], $this->accumulator($name, $entry));
            };
        }
        $this->slices->clear();
        $this->index = new SliceIndex();
    }

    /**
     * Returns a window's accumulator, which is its slices merged in order of time. It is made from copies, because
     * `merge` and `result` may change an accumulator in place while a later window still needs it.
     */
    protected function accumulator(string $name, array $entry): mixed
    {
        [$start, $key] = StoredWindows::parseName($name);
        $hasAcc = \array_key_exists(StoredWindows::ACC, $entry);
        $acc = $hasAcc ? Value::copy($entry[StoredWindows::ACC]) : null;
        foreach ($this->index->between($key, $start, $entry[StoredWindows::END]) as $sliceStart) {
            $later = $this->slices->copyOf("w$sliceStart $key")[StoredWindows::ACC];
            $acc = $hasAcc ? $this->bolt->merge($acc, $later) ?? self::nullReturned('merge', $acc === null) : $later;
            $hasAcc = true;
        }
        return $acc;
    }

    protected function close(string $name, array $entry): void
    {
        parent::close($name, $entry);
        [$start, $key] = StoredWindows::parseName($name);
        $nextStart = $start + $this->shape->every;
        foreach ($this->index->between($key, $start, $nextStart) as $sliceStart) {
            unset($this->slices["w$sliceStart $key"]);
        }
        $this->index->removeBelow($key, $nextStart);
        if (!$this->service->onEventTime) {
            // The clock's time is used if it is before the window's end, which happens when the end of input closes the
            // window early.
            $this->closedUpTo = min($entry[StoredWindows::END], Seconds::toMicros($this->service->wallTime()));
        }
    }

    /**
     * Creates a slice, and opens each window that contains it and is not open yet. Returns the slice's entry.
     *
     * @return array<int, mixed>
     */
    private function openSlice(int $sliceStart, string $key): array
    {
        $slice = [StoredWindows::ACC => $this->bolt->start()];
        $this->savedShape->record();
        foreach ($this->shape->startsAround($sliceStart) as $start) {
            if ($this->ends->timeOf("w$start $key") === null) {
                $end = $start + $this->shape->length;
                $this->ends->set("w$start $key", [Seconds::fromMicros($end), $end]);
            }
        }
        $this->index->add($key, $sliceStart);
        return $slice;
    }

    private function scheduleEarlyResults(string $sliceName, int $sliceStart, string $key): void
    {
        if ($this->removalsSeen !== $this->earlyResults->removals) {
            [$this->scheduled, $this->removalsSeen] = [[], $this->earlyResults->removals];
        }
        if (!isset($this->scheduled[$sliceName])) {
            $this->scheduled[$sliceName] = true;
            foreach ($this->shape->startsAround($sliceStart) as $start) {
                $this->scheduleEarlyResult("w$start $key");
            }
        }
    }

    private static function greatestCommonDivisor(int $a, int $b): int
    {
        return $b === 0 ? $a : self::greatestCommonDivisor($b, $a % $b);
    }
}
