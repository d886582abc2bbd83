<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Internal\ErrorWithNote;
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
        public readonly ?string $lateStream,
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
            $this->handleLate($tup);
            return;
        }
        $key = Key::text($this->bolt->key($tup));
        try {
            foreach ($starts as $start) {
                $name = "w$start $key";
                if ($this->ends->timeOf($name) === null) {
                    $this->put($name, $start + $length, $this->bolt->start());
                }
                $this->fold($name, $tup);
            }
        } catch (\Throwable $thrown) {
            throw $this->nameWindows($thrown, $starts, $key);
        }
    }

    /**
     * Returns the earliest start of any window that can still give a result at this watermark. Both times are in
     * microseconds.
     */
    public function outputWatermark(int $watermark): int
    {
        return $this->shape->firstStartEndingAfter($watermark);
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

    protected function handleLate(Tuple $tup): void
    {
        if ($this->lateStream !== null) {
            $this->bolt->emit($tup->values, $this->lateStream);
            $this->service->countLate();
        } elseif ($this->service->hasEventTimeFeature) {
            $this->service->reject($tup, 'late');
        } else {
            throw new \RangeException(
                "The tuple is late: its event time is {$this->service->now()}, and the watermark is"
                    . " {$this->service->watermark()}. Allow for more disorder with \$lateness, or set \$lateStream."
            );
        }
    }

    /**
     * Returns a hook's error, with a note that names the windows which will lack the failed tuple.
     *
     * @param non-empty-list<int> $starts The starts of the windows that the failed tuple belongs to.
     */
    protected function nameWindows(\Throwable $thrown, array $starts, string $key): \Throwable
    {
        $range = Seconds::format($starts[0]) . ' to ' . Seconds::format(end($starts) + $this->shape->length);
        $subject = \count($starts) === 1 ? "The window from $range" : "The windows from $range";
        return $this->noteMissingTuple($thrown, $subject, $starts[0], $key);
    }

    /**
     * Returns a hook's error, wrapped with a note that the windows named by `$subject` will lack the failed tuple. The
     * note shows `$time` as a date. Without the protocol feature `event-time`, the error is returned unchanged.
     */
    protected function noteMissingTuple(\Throwable $thrown, string $subject, int $time, string $key): \Throwable
    {
        $date = gmdate('Y-m-d\TH:i:s\Z', (int) floor(Seconds::fromMicros($time)));
        $json = Key::textToJson($key);
        $note = "$subject ($date) of key $json will lack this tuple if it becomes a dead letter.";
        return $this->service->hasEventTimeFeature ? new ErrorWithNote($thrown, $note) : $thrown;
    }
}
