<?php

declare(strict_types=1);

namespace Polybolt\Testing;

use Polybolt\Bolt;
use Polybolt\Internal\Handshake;
use Polybolt\Internal\IdRanges;
use Polybolt\Internal\Time\Seconds;

/** Runs a bolt in a unit test. State is saved after each step that succeeds, and rolled back after one that fails. */
final class BoltHarness extends Harness
{
    /**
     * The numbers of the acked inputs. Inputs are numbered from 1, in the order in which they were fed.
     *
     * @var list<int>
     */
    public array $acked = [];
    /**
     * For each failed input, the traceback, or null if the bolt called `fail`.
     *
     * @var array<int, string|null>
     */
    public array $failed = [];

    /** @var array<string, array<string, list<string>>> */
    private readonly array $sources;
    private readonly bool $takesBatches;
    private int $nextId = 1;
    private int|float|null $eventTime = null;

    /**
     * @param list<string>|array<string, list<string>|array<string, list<string>>> $inputs The fields of the input; or,
     *     for each component that feeds the bolt, its outputs.
     * @param list<string>|array<string, list<string>> $outputs The fields of the default stream, or of each stream.
     * @param array<string, mixed> $conf
     * @param int|float $now Where the wall clock stands until `advance` moves it.
     * @param self|null $resume A run whose saved state this one starts from.
     * @throws HookError
     */
    public function __construct(
        Bolt $bolt,
        array $inputs,
        array $outputs = [],
        array $conf = [],
        int|float $now = 0,
        ?self $resume = null,
    ) {
        $this->sources = array_map(self::byStream(...), \array_is_list($inputs) ? ['source' => $inputs] : $inputs);
        $this->takesBatches = Handshake::defines($bolt, 'processMany');
        parent::__construct($bolt, $outputs, $conf, $this->sources, $resume);
        $this->host->fixedTime = $now;
        $this->step('prepare');
    }

    /**
     * Feeds tuples from the default stream of the first input. For `processMany` they are one batch.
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

    public function finish(): self
    {
        return $this->flush()->step('finish');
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
     * Moves event time forward. The default is the time that a checkpoint would use: the highest event time so far,
     * minus the lateness.
     */
    public function watermark(int|float|\DateTimeInterface|null $time = null): self
    {
        $time ??= $this->eventTime;
        return $time === null ? $this : $this->step('watermark', ['time' => Seconds::of($time, 'The watermark')]);
    }

    protected function record(array $message): void
    {
        foreach (IdRanges::each($message['ids'] ?? []) as $id) {
            $message['command'] === 'ack' ? $this->acked[] = $id : $this->failed[$id] = $message['error'] ?? null;
        }
        if (isset($message['event_time'])) {
            $this->eventTime = max($this->eventTime ?? -INF, $message['event_time']);
        }
        parent::record($message);
    }

    /**
     * @param array<string, mixed> $origin
     * @param array<int, list<mixed>> $rows By id, with no gaps.
     */
    private function deliver(array $origin, array $rows): void
    {
        [$emits, $acks] = [\count($this->emits), \count($this->acked)];
        $keys = ['id' => array_key_first($rows), 'count' => \count($rows), 'values' => array_merge(...$rows)];
        $this->step('tuples', $origin + $keys);
        $others = array_diff_key($rows, $this->failed);
        if ($this->host->store->usage->used && $others !== [] && \count($others) < \count($rows)) {
            // The rollback has undone the whole batch, so the rest of it is replayed.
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
        [$emits, $fails] = [\count($this->emits), \count($this->failed)];
        $error = $this->ask($command, $keys);
        $this->askOrThrow($error === null && \count($this->failed) === $fails ? 'checkpoint' : 'restore');
        if ($error !== null) {
            if ($this->host->store->usage->used) {
                array_splice($this->emits, $emits);
            }
            throw new HookError($error);
        }
        return $this;
    }
}
