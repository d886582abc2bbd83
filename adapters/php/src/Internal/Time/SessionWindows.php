<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Internal\Handshake;
use Polybolt\Internal\State\Key;
use Polybolt\Internal\State\StateStore;
use Polybolt\Internal\WindowHooks;
use Polybolt\State;
use Polybolt\Tuple;

/** Windows that end when their key has had no tuple for the length of the gap. */
final class SessionWindows extends TimeWindows
{
    /** For each key, the starts of its sessions in order. A list may begin with sessions that have already closed. */
    private readonly State $starts;

    public function __construct(
        StateStore $store,
        TimerService $service,
        WindowHooks $bolt,
        Shape $shape,
        int|float|null $early,
        ?string $lateStream,
    ) {
        if ($service->onEventTime && !Handshake::defines($bolt, 'merge')) {
            throw new \LogicException('A tuple can join two sessions on event time, so the bolt must define merge.');
        }
        parent::__construct($store, $service, $bolt, $shape, $early, $lateStream);
        $this->starts = $store->table(StoredWindows::INDEX);
    }

    public function add(Tuple $tup): void
    {
        $time = Seconds::toMicros($this->service->now());
        if (Seconds::fromMicros($time) < $this->service->watermark()) {
            $this->handleLate($tup);
            return;
        }
        $key = Key::text($this->bolt->key($tup));
        try {
            $this->fold($this->sessionFor($key, $time), $tup);
        } catch (\Throwable $thrown) {
            throw $this->noteMissingTuple($thrown, 'The session at ' . Seconds::format($time), $time, $key);
        }
    }

    public function outputWatermark(int $watermark): int
    {
        return min($watermark, $this->ends->earliestStart() ?? $watermark);
    }

    protected function close(string $name, array $entry): void
    {
        [$start, $key] = StoredWindows::parseName($name);
        $starts = &$this->starts[$key];
        $closed = SortedList::countBelow($starts, $start) + 1;
        if ($closed === \count($starts)) {
            unset($this->starts[$key]);
        } elseif (2 * $closed >= \count($starts)) {
            // Removing from the front of a list moves all the rest, so closed sessions are removed many at a time.
            $starts = \array_slice($starts, $closed);
        }
        parent::close($name, $entry);
    }

    /** Opens, extends or merges sessions so that one of them holds this time, and returns its name. */
    private function sessionFor(string $key, int $time): string
    {
        $starts = &$this->starts[$key];
        $starts ??= [];
        if (!$this->service->onEventTime && $starts !== []) {
            // If the wall clock was set back, the tuple joins the last session. A tuple then never joins two sessions,
            // so a bolt on the wall clock need not define `merge`.
            $time = max($time, end($starts));
        }
        [$start, $end] = [$time, $time + $this->shape->length];
        $after = SortedList::countBelow($starts, $end);
        $joined = [];
        for ($first = $after; $first > 0; $first--) {
            $name = "w{$starts[$first - 1]} $key";
            if ($this->ends->timeOf($name) === null || $this->windows[$name][StoredWindows::END] <= $time) {
                break;
            }
            $joined = [$name => $this->windows[$name]] + $joined;
            [$start, $end] = [min($start, $starts[$first - 1]), max($end, $joined[$name][StoredWindows::END])];
        }
        if ($first === \count($starts)) {
            $starts[] = $start;
        } elseif ($after - $first === 1) {
            $starts[$first] = $start;
        } else {
            array_splice($starts, $first, $after - $first, [$start]);
        }
        $name = "w$start $key";
        $this->put($name, $end, $joined === [] ? $this->bolt->start() : $this->join($joined, $name));
        return $name;
    }

    /**
     * Removes the sessions that the window `$name` replaces, and returns their merged accumulator.
     *
     * @param array<string, list<mixed>> $sessions By name, earliest first.
     */
    private function join(array $sessions, string $name): mixed
    {
        foreach (array_diff(array_keys($sessions), [$name]) as $replaced) {
            $this->ends->cancel($replaced);
            $due = $this->earlyResults->timeOf($replaced);
            if ($due !== null) {
                $this->earlyResults->cancel($replaced);
                $this->earlyResults->set($name, [min($due, $this->earlyResults->timeOf($name) ?? INF)]);
            }
        }
        $acc = array_shift($sessions)[StoredWindows::ACC];
        foreach ($sessions as $later) {
            $acc = $this->bolt->merge($acc, $later[StoredWindows::ACC]) ?? self::nullReturned('merge', $acc === null);
        }
        return $acc;
    }
}
