<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\EmitError;

/** Runs a spout's hooks under either protocol. A hook's emits are kept even if the hook then throws. */
abstract class SpoutDriver extends Driver
{
    /** Whether the spout has called `done`. */
    protected bool $done = false;
    /** Whether a tuple has failed since the call of `done`. If so, the spout may have a tuple to replay. */
    protected bool $reopened = false;

    private readonly bool $hearsOutcomes;
    private readonly bool $replays;
    private int $lastId = 0;
    /**
     * The ids that the spout gave to `emit`. Each is stored under the number that is sent to the host in its place.
     *
     * @var array<int, mixed>
     */
    private array $ownIds = [];

    public function __construct(HostConnection $host, protected readonly SpoutHooks $spout)
    {
        parent::__construct($host);
        $this->replays = Handshake::defines($spout, 'fail');
        $this->hearsOutcomes = $this->replays || Handshake::defines($spout, 'ack');
    }

    /**
     * @param array<array-key, mixed> $values
     * @return list<int>|null
     */
    public function emit(array $values, mixed $id, string $stream, ?int $task, bool $needTaskIds, bool $tracked): ?array
    {
        $row = $this->host->outputs->row($stream, $values);
        $asks = $needTaskIds && $task === null;
        if ($asks && $this->savesState()) {
            throw new EmitError('A spout that uses state cannot ask for task ids: its emits leave when it returns.');
        }
        $number = null;
        if ($tracked && $id !== null && $this->hearsOutcomes) {
            $this->ownIds[$number = $this->newId()] = $id;
        }
        $replay = $tracked ? ($number !== null && $this->replays ? 'spout' : 'host') : 'none';
        $this->put($stream, $row, $task, $asks, $replay, $number);
        return $asks ? $this->host->receiveTaskIds() : ($needTaskIds ? [$task] : null);
    }

    public function done(): void
    {
        $this->done = true;
        $this->reopened = false;
    }

    abstract public function waiting(callable $wait): mixed;

    /** This method is called when as many emits have gathered as one message should hold. */
    public function onBufferFull(): void
    {
    }

    /**
     * Sends one tuple that has already been checked, or queues it to be sent.
     *
     * @param list<mixed> $row
     * @param bool $asks Whether the spout will wait for task ids.
     * @param 'host'|'spout'|'none' $replay
     * @param int|null $id Set if the spout wants to hear the outcome.
     */
    abstract protected function put(string $stream, array $row, ?int $task, bool $asks, string $replay, ?int $id): void;

    protected function prepare(): ?string
    {
        $handshake = $this->host->handshake;
        $error = $this->call(fn () => $this->spout->prepare($handshake->conf, $handshake->context));
        $this->host->store->notePrepared();
        return $error;
    }

    /** Runs a hook, and returns its traceback if it threw. */
    protected function call(\Closure $hook): ?string
    {
        try {
            $hook();
        } catch (WaitAbandoned) {
            return null;
        } catch (\Throwable $thrown) {
            return Traceback::of($thrown);
        }
        return null;
    }

    protected function savesState(): bool
    {
        return $this->host->store->usage->used && $this->host->handshake->durable;
    }

    protected function newId(): int
    {
        return ++$this->lastId;
    }

    protected function isDone(): bool
    {
        return $this->done && !$this->reopened;
    }

    /** Records that a call of `nextTuple` emitted nothing. */
    protected function emittedNothing(): void
    {
        $this->reopened = false;
    }

    /**
     * Calls the spout's `ack` or `fail` hook for the tuple that the host knows as `$id`, if the spout gave that tuple
     * an id of its own. Returns the traceback if the hook threw, and otherwise null.
     */
    protected function tell(int $id, bool $acked): ?string
    {
        $ownId = $this->forget($id);
        if ($ownId === null) {
            return null;
        }
        $error = $this->call(fn () => $acked ? $this->spout->ack($ownId) : $this->spout->fail($ownId));
        $this->reopened = $this->reopened || !$acked;
        return $error;
    }

    protected function forget(int $id): mixed
    {
        $ownId = $this->ownIds[$id] ?? null;
        unset($this->ownIds[$id]);
        return $ownId;
    }
}
