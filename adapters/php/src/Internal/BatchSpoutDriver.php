<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\EmitError;

/**
 * Runs a spout on the batch protocol. If the spout uses state, its emits are sent only when the state records exactly
 * the tuples emitted so far, for example between calls of `nextTuple`.
 */
final class BatchSpoutDriver extends SpoutDriver
{
    private const NEXT_NANOSECONDS = 10_000_000;
    private const SEND_BYTES = 1 << 20;
    private const SEND_TUPLES = 4096;
    private const STATEFUL_CALL_TUPLES = 1_000_000;

    private readonly Outbox $outbox;
    /** The number of tuples to gather before a send. It is smaller for large tuples, which limits the memory used. */
    private int $sendTuples = 64;
    /** The spout's total count of emitted tuples at which the EmitBuffer will have no more room. */
    private int $emittedWhenFull = 0;
    /** Whether SIGTERM has ended a call of the spout's `waiting` during the current request. */
    private bool $interrupted = false;
    /** The total number of tuples that had been emitted when the running hook began. */
    private int $emittedBeforeCall = 0;

    public function __construct(HostConnection $host, SpoutHooks $spout)
    {
        parent::__construct($host, $spout);
        $this->outbox = new Outbox($host);
        $this->emitBuffer->setOpen(true);
        $this->emitBuffer->room = $this->emittedWhenFull = $this->sendTuples;
    }

    public function run(): never
    {
        $pid = getmypid();
        // If a hook calls `exit`, its emits are still sent. A forked copy of the process must not send them again.
        register_shutdown_function(function () use ($pid): void {
            if (getmypid() === $pid && !$this->savesState()) {
                $this->send();
            }
        });
        parent::run();
    }

    public function waiting(callable $wait): mixed
    {
        $announce = function (): void {
            $this->send(['command' => 'waiting']);
            $this->host->profile?->enter('waiting');
        };
        try {
            return Sigterm::interruptible($announce, $wait, $this->interrupted);
        } finally {
            $this->host->profile?->enter('user');
        }
    }

    public function onBufferFull(): void
    {
        if (!$this->savesState()) {
            $this->send();
            return;
        }
        if ($this->emittedWhenFull - $this->emitBuffer->room - $this->emittedBeforeCall > self::STATEFUL_CALL_TUPLES) {
            throw new EmitError(
                'A spout that uses state can emit ' . number_format(self::STATEFUL_CALL_TUPLES) . ' tuples in one call,'
                    . ' since they leave when it returns. Return from nextTuple now and then.'
            );
        }
    }

    protected function handle(array $request): void
    {
        $command = $request['command'] ?? null;
        $wasDone = $this->isDone();
        $this->interrupted = false;
        $error = match ($command) {
            'next' => $this->call(fn () => $this->serveNext($request['count'])),
            'ack', 'fail' => $this->tellAll($request['ids'], $command === 'ack'),
            'prepare' => $this->prepare(),
            'restore' => self::problemOf(fn () => $this->host->store->restore($request['entries'] ?? [])),
            'activate' => $this->call($this->spout->activate(...)),
            'deactivate' => $this->call($this->spout->deactivate(...)),
            default => null,
        };
        $saysDone = $this->isDone() && (!$wasDone || $command === 'next');
        $this->send($this->host->sync($error) + ['done' => $saysDone ?: null]);
    }

    protected function put(string $stream, array $row, ?int $task, bool $asks, string $replay, ?int $id): void
    {
        $this->collectPlainEmits();
        $this->outbox->emits(self::options($stream, $task, $asks, $replay), $id)->add($row, [], [1]);
        if (--$this->emitBuffer->room <= 0 || $asks) {
            $this->onBufferFull();
        }
    }

    /** @return array<string, mixed> */
    private static function options(string $stream, ?int $task, bool $needTaskIds, string $replay): array
    {
        return ['stream' => $stream, 'task' => $task, 'need_task_ids' => $needTaskIds ?: null, 'replay' => $replay];
    }

    /**
     * Sends the gathered emits, and then the changes to the state if the spout's state is saved.
     *
     * @param array<string, mixed> ...$last Messages to send after the emits.
     */
    private function send(array ...$last): void
    {
        $this->collectPlainEmits();
        $gathered = $this->sendTuples - $this->emitBuffer->room;
        $bytes = $this->outbox->send(...($this->savesState() ? $this->stateMessages() : []), ...$last);
        if ($bytes > 0) {
            $this->sendTuples = max(1, min(self::SEND_TUPLES, intdiv($gathered * self::SEND_BYTES, $bytes)));
        }
        $this->emittedBeforeCall = $this->emittedWhenFull - $this->emitBuffer->room;
        $this->emittedWhenFull = $this->emittedBeforeCall + $this->sendTuples;
        $this->emitBuffer->room = $this->sendTuples;
    }

    /** @return list<array<string, mixed>> */
    private function stateMessages(): array
    {
        try {
            $messages = $this->host->store->checkpoint();
        } catch (\UnexpectedValueException $problem) {
            $this->host->abort($problem->getMessage()); // Emits must not be sent without their state.
        }
        return $messages[0]['entries'] === [] && $this->outbox->isEmpty() ? [] : $messages;
    }

    private function serveNext(int $count): void
    {
        $deadline = \hrtime(true) + self::NEXT_NANOSECONDS;
        [$spout, $emitBuffer] = [$this->spout, $this->emitBuffer];
        $emitted = $this->emittedWhenFull - $emitBuffer->room;
        $goal = $emitted + $count;
        while ($emitted < $goal && (!$this->done || $this->reopened)) {
            $this->emittedBeforeCall = $before = $emitted;
            $spout->nextTuple();
            if ($emitBuffer->room <= 0) {
                $this->send();
            }
            $emitted = $this->emittedWhenFull - $emitBuffer->room;
            if ($emitted === $before) {
                $this->emittedNothing();
                return;
            }
            if ($this->interrupted || \hrtime(true) >= $deadline) {
                return;
            }
        }
    }

    /** @param list<int> $ranges */
    private function tellAll(array $ranges, bool $acked): ?string
    {
        $firstError = null;
        foreach (IdRanges::each($ranges) as $id) {
            $error = $this->tell($id, $acked);
            if ($error !== null && $firstError !== null) {
                $this->host->reportError($error);
            }
            $firstError ??= $error;
        }
        return $firstError;
    }

    private function collectPlainEmits(): void
    {
        if ($this->emitBuffer->values) {
            $values = $this->emitBuffer->take();
            $this->outbox->emits(self::options('default', null, false, 'host'))
                ->add($values, [], [intdiv(\count($values), $this->emitBuffer->defaultWidth)]);
        }
    }
}
