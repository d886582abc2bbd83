<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Internal\State\Key;
use Polybolt\Internal\State\StateStore;
use Polybolt\Internal\WindowHooks;
use Polybolt\State;
use Polybolt\Tuple;

/** Windows of a fixed number of tuples. */
final class CountWindows extends OpenWindows
{
    /** For each key, the sequence number that its next tuple will get, counted from 0. */
    private readonly State $counts;

    public function __construct(
        StateStore $store,
        TimerService $service,
        WindowHooks $bolt,
        Shape $shape,
        int|float|null $early,
    ) {
        parent::__construct($store, $store->table(StoredWindows::BY_COUNT), $service, $bolt, $shape, $early);
        $this->counts = $store->table(StoredWindows::INDEX);
    }

    public function add(Tuple $tup): void
    {
        $key = Key::text($this->bolt->key($tup));
        $number = $this->countTuple($key);
        foreach ($this->shape->startsAround($number) as $start) {
            if ($start < 0) {
                continue;
            }
            $name = "w$start $key";
            $end = $start + $this->shape->length;
            if (!isset($this->windows[$name])) {
                $this->savedShape->record();
                $this->windows[$name] = [null, $end, $this->bolt->start()];
            }
            $this->fold($name, $tup);
            if ($number + 1 === $end) {
                $this->removeAndClose($name);
            }
        }
    }

    public function closeAll(): \Generator
    {
        $ends = [];
        foreach ($this->windows as $name => $entry) {
            $ends[$name] = $entry[StoredWindows::END];
        }
        asort($ends);
        foreach (array_keys($ends) as $name) {
            yield fn () => $this->removeAndClose($name);
        }
    }

    protected function bound(int $position): int
    {
        return $position;
    }

    /**
     * Counts one more tuple for `$key`, and returns the tuple's sequence number. The key's counter is deleted if the
     * key has no open window after this tuple and its next tuple starts a window. Otherwise the state would keep a
     * counter for every key that it has ever seen.
     */
    private function countTuple(string $key): int
    {
        $number = $this->counts[$key] ?? 0;
        if ($this->shape->length <= $this->shape->every && ($number + 1) % $this->shape->every === 0) {
            unset($this->counts[$key]);
        } else {
            $this->counts[$key] = $number + 1;
        }
        return $number;
    }

    private function removeAndClose(string $name): void
    {
        $entry = $this->windows[$name];
        unset($this->windows[$name]);
        $this->close($name, $entry);
    }
}
