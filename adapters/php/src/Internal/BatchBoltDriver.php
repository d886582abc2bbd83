<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Batch;
use Polybolt\Internal\Time\Rejections;
use Polybolt\Tuple;

/** Runs a bolt on the batch protocol. */
class BatchBoltDriver extends BoltDriver
{
    private const PROGRESS_NANOSECONDS = 100_000_000;

    private readonly Outbox $outbox;
    private ?Rejections $rejections = null;
    /** The id of the first input in the current request that automatic acking has neither acked nor skipped. */
    private int $firstUnacked = 0;
    /** The `hrtime` at which a long request must next report its progress to the host. */
    private int $reportAt = 0;

    public function __construct(HostConnection $host, BoltHooks $bolt, \Closure $readSettings, LazyTimerService $timers)
    {
        parent::__construct($host, $bolt, $readSettings, $timers);
        $this->outbox = new Outbox($host);
        if ($timers->eventTimeService !== null) {
            $this->rejections = new Rejections();
            $timers->eventTimeService->onReject = function (int $id, string $reason, int|float $time): void {
                $this->rejections->add($id, $reason, $time);
                $this->skipAck($id);
            };
        }
    }

    protected function handle(array $request): void
    {
        $this->reportAt = \hrtime(true) + self::PROGRESS_NANOSECONDS;
        $store = $this->host->store;
        $error = match ($request['command'] ?? null) {
            'tuples' => $this->processAll($request),
            'prepare' => $this->prepare(),
            'tick' => $this->call($this->bolt->processTick(...)),
            'flush' => $this->call($this->bolt->flush(...)),
            'finish' => $this->callEach($this->timers->fireAtEnd()) ?? $this->call($this->bolt->finish(...)),
            'timers' => $this->callEach($this->timers->fireByWallClock()),
            'watermark' => $this->callEach(
                $this->timers->fireByWatermark($request['time'], $request['reset'] ?? false)
            ),
            'checkpoint' => self::problemOf(fn () => array_map($this->host->send(...), $store->checkpoint())),
            'restore' => self::problemOf(fn () => $this->timers->restored($store->restore($request['entries'] ?? []))),
            default => null,
        };
        $sync = $this->host->sync($error) + $this->timers->endRequest();
        if ($this->host->handshake->eventTime && $error === null) {
            $sync += match ($request['command'] ?? null) {
                'prepare' => ['on_event_time' => $this->timers->describeEventTime()],
                'watermark' => ['output_watermark' => $this->timers->outputWatermark() ?? $request['time']],
                default => [],
            };
        }
        $this->send(...[...$this->rejections?->takeMessages() ?? [], $sync]);
    }

    protected function putEmit(string $stream, array $values, int $count, ?array $anchors, ?int $task): void
    {
        $this->collectPlainEmits();
        $this->outbox->emits(['stream' => $stream, 'task' => $task])->add($values, [$this->anchor($anchors)], [$count]);
    }

    protected function emitForTaskIds(string $stream, array $row, ?array $anchors): array
    {
        $this->collectPlainEmits();
        $this->outbox->emits(['stream' => $stream, 'need_task_ids' => true])->add($row, [$this->anchor($anchors)], [1]);
        $this->send();
        return $this->host->receiveTaskIds();
    }

    protected function putAck(int|string $id): void
    {
        $this->outbox->ack($id, 1);
    }

    protected function putFail(int|string $id): void
    {
        $this->outbox->fail([$id, 1], null);
    }

    protected function putFailure(array $ids, string $traceback): void
    {
        if ($ids !== []) {
            $this->outbox->fail(IdRanges::of($ids), $traceback);
        } elseif ($this->results->inputId !== null) {
            $this->host->reportError($traceback);
        }
    }

    /**
     * Calls `process` for each tuple. This loop runs for every tuple, so it avoids function calls of its own. On event
     * time it calls the TimerService, which reads the tuple's event time and then calls the bolt's `process`.
     */
    protected function processEach(Inputs $inputs): void
    {
        $target = $this->timers->eventTimeService ?? $this->bolt;
        $emitBuffer = $this->emitBuffer;
        $results = $this->results;
        $refusals = $inputs->refusals;
        $cursor = new Tuple($inputs);
        $id = $this->firstUnacked = $inputs->firstId;

        for ($index = 0, $count = $inputs->count; $index < $count; ++$index) {
            $cursor->index = $index;
            $results->inputId = $id;
            try {
                if (isset($refusals[$index])) {
                    throw $refusals[$index];
                }
                // The tuple is cloned because the bolt may keep it. No variable here holds the clone, so the cycle
                // collector does not have to check it later.
                $target->process(clone $cursor);
                if ($results->pending) {
                    if (isset($this->commit()[$id])) {
                        $this->skipAck($id);
                    }
                } elseif (\count($emitBuffer->values) > $emitBuffer->sealed) {
                    $emitBuffer->seal($id);
                }
            } catch (\Throwable $thrown) {
                $this->skipAck($id);
                $this->abandon($thrown, [$cursor]);
            }
            ++$id;
            if (\hrtime(true) >= $this->reportAt) {
                $this->ackBefore($id);
                $this->reportIfDue();
            }
        }
        $this->ackBefore($id);
    }

    protected function reportIfDue(bool $sayProgress = true): void
    {
        if (\hrtime(true) >= $this->reportAt) {
            $silent = $this->emitBuffer->sealed === 0 && $this->outbox->isEmpty();
            $silent && $sayProgress ? $this->send(['command' => 'progress']) : $this->send();
            $this->reportAt = \hrtime(true) + self::PROGRESS_NANOSECONDS;
        }
    }

    /** @param array<string, mixed> ...$last */
    protected function send(array ...$last): void
    {
        $this->collectPlainEmits();
        $this->outbox->send(...$last);
    }

    /** @param array<string, mixed> $request */
    private function processAll(array $request): void
    {
        $this->begin();
        $inputs = $this->inputs($request, $request['values'], $request['count']);
        if ($this->timers->eventTimeService !== null) {
            $this->timers->eventTimeService->maxTime = $request['max_time'] ?? INF;
        }
        $this->takesBatches ? $this->processTogether($inputs) : $this->processEach($inputs);
    }

    private function processTogether(Inputs $inputs): void
    {
        $batch = new Batch($inputs);
        $this->results->inputId = HookResults::WHOLE_BATCH;
        $this->results->batch = $inputs;
        $rejected = [];
        try {
            if ($inputs->refusals) {
                throw reset($inputs->refusals);
            }
            $future = $this->timers->eventTimeService?->observeAll($inputs);
            if ($future) {
                foreach ($future as $index => $time) {
                    $this->rejections->add($inputs->firstId + $index, 'future', $time);
                    $rejected[$inputs->firstId + $index] = true;
                }
                $batch = new Batch($this->results->batch = $inputs->without($future));
            }
            if (!$future || \count($batch) > 0) {
                $this->bolt->processMany($batch);
            }
        } catch (\Throwable $thrown) {
            $this->abandon($thrown, $batch);
            return;
        }
        $this->firstUnacked = $inputs->firstId;
        $settled = $this->commit() + $rejected;
        if ($this->settings->autoAck) {
            ksort($settled);
            array_map($this->skipAck(...), array_keys($settled));
            $this->ackBefore($inputs->firstId + $inputs->count);
        }
    }

    /**
     * Runs the hooks in order, and stops at the first that throws. Returns its traceback, or null if none threw.
     *
     * @param iterable<\Closure> $hooks
     */
    private function callEach(iterable $hooks): ?string
    {
        foreach ($hooks as $hook) {
            if (($error = $this->call($hook)) !== null) {
                return $error;
            }
            $this->reportIfDue();
        }
        return null;
    }

    /**
     * @param list<int>|null $ids
     * @return int|list<int>|null
     */
    private function anchor(?array $ids): int|array|null
    {
        return match (true) {
            $ids === null => null,
            $ids === [HookResults::WHOLE_BATCH] => $this->results->batch->idRanges(),
            default => \count($ids) === 1 ? $ids[0] : IdRanges::of($ids),
        };
    }

    private function ackBefore(int $id): void
    {
        if ($this->settings->autoAck && $id > $this->firstUnacked) {
            $this->outbox->ack($this->firstUnacked, $id - $this->firstUnacked);
        }
        $this->firstUnacked = $id;
    }

    private function skipAck(int $id): void
    {
        $this->ackBefore($id);
        $this->firstUnacked = $id + 1;
    }

    private function collectPlainEmits(): void
    {
        if ($this->emitBuffer->sealed > 0) {
            $this->outbox->emits(['stream' => 'default', 'task' => null])->add(...$this->emitBuffer->takeSealed());
        }
    }
}
