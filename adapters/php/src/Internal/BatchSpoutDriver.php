<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\EmitError;
use Polybolt\Spout;

/** A spout on the batch protocol. If it uses state, its emits leave only where that agrees with them. */
final class BatchSpout extends SpoutDriver
{
    private const TURN_NANOSECONDS = 10_000_000;
    private const SEND_BYTES = 1 << 20;
    private const SEND_TUPLES = 4096;
    private const STATEFUL_CALL_TUPLES = 1_000_000;

    private readonly Outbox $outbox;
    /** How many tuples to gather between sends. It follows their size, so that large ones do not pile up. */
    private int $sendTuples = 64;
    /** This less the lane's room is the number of tuples ever emitted. */
    private int $emittedWhenFull = 0;
    /** Whether SIGTERM ended a wait during the current request. */
    private bool $interrupted = false;
    /** The number of tuples ever emitted, as the running hook began. */
    private int $emittedBeforeCall = 0;

    public function __construct(Host $host, Spout $spout)
    {
        parent::__construct($host, $spout);
        $this->outbox = new Outbox($host);
        $this->lane->setOpen(true);
        $this->lane->room = $this->emittedWhenFull = $this->sendTuples;
    }

    public function run(): never
    {
        $pid = getmypid();
        // What was emitted before an `exit` in a hook is kept, but a forked copy must not send it again.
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

    public function makeRoom(): void
    {
        if (!$this->savesState()) {
            $this->send();
        } elseif ($this->emittedWhenFull - $this->lane->room - $this->emittedBeforeCall > self::STATEFUL_CALL_TUPLES) {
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
            'next' => $this->call(fn () => $this->takeTurn($request['count'])),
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
        $this->collectLane();
        $this->outbox->emits(self::options($stream, $task, $asks, $replay), $id)->add($row, [], [1]);
        if (--$this->lane->room <= 0 || $asks) {
            $this->makeRoom();
        }
    }

    /** @return array<string, mixed> */
    private static function options(string $stream, ?int $task, bool $needTaskIds, string $replay): array
    {
        return ['stream' => $stream, 'task' => $task, 'need_task_ids' => $needTaskIds ?: null, 'replay' => $replay];
    }

    /** @param array<string, mixed> ...$last Messages to send after the emits. */
    private function send(array ...$last): void
    {
        $this->collectLane();
        $gathered = $this->sendTuples - $this->lane->room;
        $bytes = $this->outbox->send(...($this->savesState() ? $this->stateMessages() : []), ...$last);
        if ($bytes > 0) {
            $this->sendTuples = max(1, min(self::SEND_TUPLES, intdiv($gathered * self::SEND_BYTES, $bytes)));
        }
        $this->emittedBeforeCall = $this->emittedWhenFull - $this->lane->room;
        $this->emittedWhenFull = $this->emittedBeforeCall + $this->sendTuples;
        $this->lane->room = $this->sendTuples;
    }

    /** @return list<array<string, mixed>> */
    private function stateMessages(): array
    {
        try {
            $messages = $this->host->store->checkpoint();
        } catch (\UnexpectedValueException $problem) {
            $this->host->abort($problem->getMessage()); // Neither the emits nor the state may go on alone.
        }
        return $messages[0]['entries'] === [] && $this->outbox->isEmpty() ? [] : $messages;
    }

    private function takeTurn(int $count): void
    {
        $deadline = \hrtime(true) + self::TURN_NANOSECONDS;
        [$spout, $lane] = [$this->spout, $this->lane];
        $emitted = $this->emittedWhenFull - $lane->room;
        $goal = $emitted + $count;
        while ($emitted < $goal && (!$this->done || $this->reopened)) {
            $this->emittedBeforeCall = $before = $emitted;
            $spout->nextTuple();
            if ($lane->room <= 0) {
                $this->send();
            }
            $emitted = $this->emittedWhenFull - $lane->room;
            if ($emitted === $before) {
                $this->ranDry();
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

    private function collectLane(): void
    {
        if ($this->lane->values) {
            $values = $this->lane->take();
            $this->outbox->emits(self::options('default', null, false, 'host'))
                ->add($values, [], [intdiv(\count($values), $this->lane->defaultWidth)]);
        }
    }
}
