<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Internal\State\Key;
use Polybolt\Internal\State\StateStore;
use Polybolt\Internal\WindowHooks;
use Polybolt\Tuple;

/** Windows of a fixed length of time. */
class TimeWindows extends OpenWindows
{
    protected readonly Schedule $ends;

    public function __construct(
        StateStore $store,
        TimerService $service,
        WindowHooks $bolt,
        Shape $shape,
        int|float|null $early,
        private readonly ?string $lateStream,
    ) {
        parent::__construct($store, $store->table(StoredWindows::BY_TIME), $service, $bolt, $shape, $early);
        $this->ends = new Schedule($store, StoredWindows::BY_TIME, $this->close(...));
        $this->ends->indexSavedEntries();
        $service->addWindowEnds($this->ends);
    }

    public function add(Tuple $tup): void
    {
        $length = $this->shape->length;
        $starts = $this->shape->startsAround(Seconds::toMicros($this->service->now()));
        if ($starts !== [] && Seconds::fromMicros($starts[0] + $length) <= $this->service->watermark()) {
            $this->rejectLate($tup);
            return;
        }
        $key = Key::text($this->bolt->key($tup));
        foreach ($starts as $start) {
            $name = "w$start $key";
            if ($this->ends->timeOf($name) === null) {
                $this->put($name, $start + $length, $this->bolt->start());
            }
            $this->fold($name, $tup);
        }
    }

    public function closeAll(): \Generator
    {
        while ($this->ends->earliest() !== null) {
            yield $this->ends->fireEarliest(...);
        }
    }

    protected function bound(int $position): int|float
    {
        return Seconds::fromMicros($position);
    }

    /** Opens a window, or gives an open one a new end and accumulator. */
    protected function put(string $name, int $end, mixed $acc): void
    {
        $this->savedShape->record();
        $this->ends->set($name, [Seconds::fromMicros($end), $end, $acc]);
    }

    protected function rejectLate(Tuple $tup): void
    {
        $this->bolt->emit($tup->values, $this->lateStream ?? throw new \RangeException(
            "The tuple is late: its event time is {$this->service->now()}, and the watermark is"
                . " {$this->service->watermark()}. Allow for more disorder with \$lateness, or set \$lateStream."
        ));
    }
}
