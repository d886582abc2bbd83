<?php

declare(strict_types=1);

namespace Polybolt\Testing;

use Polybolt\Bolt;
use Polybolt\Internal\Handshake;
use Polybolt\Internal\IdRanges;
use Polybolt\Internal\Time\Seconds;

/**
 * Runs a bolt in a unit test. State is saved after each step (a tuple, a batch or a tick, for example) that succeeds,
 * and rolled back after one that fails.
 */
final class BoltHarness extends Harness
{
    /**
     * The numbers of the acked inputs. Inputs are numbered from 1, in the order in which they were fed.
     *
     * @var list<int>
     */
    public array $acked = [];
    /**
     * For each failed input, the traceback, or null if the bolt called `fail`. A rejected input is here too, with a
     * sentence that gives the reason.
     *
     * @var array<int, string|null>
     */
    public array $failed = [];
    /**
     * For each input that was rejected for its event time, the reason. A real run makes such an input a dead letter.
     *
     * @var array<int, 'late'|'future'>
     */
    public array $rejected = [];

    /** @var array<string, array<string, list<string>>> */
    private readonly array $sources;
    private readonly bool $takesBatches;
    private int $nextId = 1;
    private int|float|null $eventTime = null;
    private int|float $lateness = 0;

    /**
     * @param list<string>|array<string, list<string>|array<string, list<string>>> $inputs The fields of the input; or,
     *     for each component that feeds the bolt, its outputs.
     * @param list<string>|array<string, list<string>> $outputs The fields of the default stream, or of each stream.
     * @param array<string, mixed> $conf
     * @param int|float $now Where the wall clock stands until `advance` moves it.
     * @param self|null $resume A run whose saved state this one starts from.
     * @param string $timezone The zone in which a time with no zone is read.
     * @param int|float|null $maxTime Inputs with a higher event time are rejected, as `max_future` does in a real run.
     * @throws HookError
     */
    public function __construct(
        Bolt $bolt,
        array $inputs,
        array $outputs = [],
        array $conf = [],
        int|float $now = 0,
        ?self $resume = null,
        string $timezone = 'UTC',
        private readonly int|float|null $maxTime = null,
    ) {
        $this->sources = array_map(self::byStream(...), \array_is_list($inputs) ? ['source' => $inputs] : $inputs);
        $this->takesBatches = Handshake::defines($bolt, 'processMany');
        parent::__construct($bolt, $outputs, $conf, $this->sources, $resume, $timezone);
        $this->host->fixedTime = $now;
        $this->step('prepare');
    }

    /**
     * Gives the bolt tuples, as if from the default stream of the first component in the constructor's `$inputs`. A
     * bolt with `processMany` gets them as one batch.
     *
     * @param list<mixed> ...$tuples
     */
    public function feed(array ...$tuples): self
    {
        return $this->feedFrom(array_key_first($this->sources), 'default', ...$tuples);
    }

    /** @param list<mixed> ...$tuples */
    public function feedFrom(string $component, string $stream, array ...$tuples): self
    {
        $fields = $this->sources[$component][$stream] ?? throw new \InvalidArgumentException(
            "Stream \"$stream\" of \"$component\" is not among the inputs of this harness."
        );
        $rows = [];
        foreach ($tuples as $values) {
            if (!\array_is_list($values) || \count($values) !== \count($fields)) {
                throw new \InvalidArgumentException('A tuple must list values for [' . implode(', ', $fields) . '].');
            }
            $rows[$this->nextId++] = array_map(self::encoded(...), $values);
        }
        foreach (array_chunk($rows, $this->takesBatches ? max(1, \count($rows)) : 1, true) as $batch) {
            $this->deliver(['comp' => $component, 'stream' => $stream, 'task' => 0], $batch);
        }
        return $this;
    }

    public function tick(): self
    {
        return $this->step('tick');
    }

    public function flush(): self
    {
        return $this->step('flush');
    }

    /** Ends the input. As in a real run, the watermark first moves to the highest event time so far. */
    public function finish(): self
    {
        $highest = $this->eventTime === null ? null : Seconds::add($this->eventTime, $this->lateness);
        return $this->flush()->watermark($highest)->step('finish');
    }

    /** Moves the wall clock forward. The clock stops at the time of each timer, and the timer fires. */
    public function advance(int|float $seconds): self
    {
        $goal = $this->host->fixedTime + $seconds;
        while (isset($this->sync['timer_in']) && $this->host->fixedTime + $this->sync['timer_in'] <= $goal) {
            $this->host->fixedTime += $this->sync['timer_in'];
            $this->step('timers');
        }
        $this->host->fixedTime = $goal;
        return $this->step('heartbeat');
    }

    /**
     * Moves the watermark to `$time`. The default is the time that a real run would use at a checkpoint: the highest
     * event time so far, minus the lateness.
     */
    public function watermark(int|float|string|\DateTimeInterface|null $time = null): self
    {
        $time ??= $this->eventTime;
        $zone = $this->host->handshake->timezone;
        return $time === null ? $this : $this->step('watermark', ['time' => Seconds::of($time, 'A watermark', $zone)]);
    }

    protected function record(array $message): void
    {
        foreach (IdRanges::each($message['ids'] ?? []) as $index => $id) {
            if ($message['command'] === 'ack') {
                $this->acked[] = $id;
            } elseif (isset($message['reason'])) {
                $this->rejected[$id] = $message['reason'];
                $this->failed[$id] = $this->explainRejection($message['reason'], $message['times'][$index]);
            } else {
                $this->failed[$id] = $message['error'] ?? null;
            }
        }
        $this->lateness = $message['on_event_time']['lateness'] ?? $this->lateness;
        if (isset($message['event_time'])) {
            $this->eventTime = max($this->eventTime ?? -INF, $message['event_time']);
        }
        parent::record($message);
    }

    private function explainRejection(string $reason, int|float $time): string
    {
        return $reason === 'late'
            ? "The tuple is late: its event time is $time. Raise \$lateness, or set \$lateStream."
            : "The tuple is too far in the future: its event time is $time, and maxTime is $this->maxTime.";
    }

    /** Counts the failed inputs, without those that were rejected for their event time. Only these cause a rollback. */
    private function countFailures(): int
    {
        return \count($this->failed) - \count($this->rejected);
    }

    /**
     * @param array<string, mixed> $origin
     * @param array<int, list<mixed>> $rows By id, with no gaps.
     */
    private function deliver(array $origin, array $rows): void
    {
        [$emits, $acks, $fails] = [\count($this->emits), \count($this->acked), $this->countFailures()];
        $keys = ['id' => array_key_first($rows), 'count' => \count($rows), 'values' => array_merge(...$rows)];
        $this->step('tuples', $origin + $keys + ['max_time' => $this->maxTime]);
        $others = array_diff_key($rows, $this->failed);
        if ($this->host->store->usage->used && $others !== [] && $this->countFailures() > $fails) {
            // The rollback has undone the whole batch, so the tuples of the batch that did not fail are delivered
            // again.
            array_splice($this->emits, $emits);
            array_splice($this->acked, $acks);
            foreach (array_chunk(IdRanges::of(array_keys($others)), 2) as [$first, $count]) {
                $this->deliver($origin, \array_slice($rows, $first - $keys['id'], $count, true));
            }
        }
    }

    /** @param array<string, mixed> $keys */
    private function step(string $command, array $keys = []): self
    {
        [$emits, $fails] = [\count($this->emits), $this->countFailures()];
        $error = $this->ask($command, $keys);
        $this->askOrThrow($error === null && $this->countFailures() === $fails ? 'checkpoint' : 'restore');
        if ($error !== null) {
            if ($this->host->store->usage->used) {
                array_splice($this->emits, $emits);
            }
            throw new HookError($error);
        }
        return $this;
    }
}
