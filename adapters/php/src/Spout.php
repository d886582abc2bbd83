<?php

declare(strict_types=1);

namespace Polybolt;

use Polybolt\Internal\BatchSpoutDriver;
use Polybolt\Internal\ClassicSpoutDriver;
use Polybolt\Internal\Driver;
use Polybolt\Internal\EmitBuffer;
use Polybolt\Internal\HostConnection;
use Polybolt\Internal\SpoutDriver;
use Polybolt\Internal\SpoutHooks;

/** A source of tuples. Define `nextTuple`, then call `run`. */
abstract class Spout extends Component implements SpoutHooks
{
    private ?SpoutDriver $driver = null;
    private ?EmitBuffer $emitBuffer = null;

    /**
     * Emits the tuples that are ready, which may be none.
     *
     * @return void
     */
    abstract public function nextTuple();

    /**
     * This hook runs when the tuple with this id is fully processed, or has been stored as a dead letter.
     *
     * @return void
     */
    public function ack(mixed $id)
    {
    }

    /**
     * This hook runs when the tuple with this id has failed. A spout that defines it replays such tuples itself.
     *
     * @return void
     */
    public function fail(mixed $id)
    {
    }

    /** @return void */
    public function activate()
    {
    }

    /** @return void */
    public function deactivate()
    {
    }

    /**
     * Emits one tuple.
     *
     * @param array<array-key, mixed> $values One for each field of the stream: a list, or an array by field name.
     * @param mixed $id Handed back to `ack` or `fail`. It never leaves the process.
     * @return list<int>|null The receiving tasks, if `$needTaskIds` is set.
     * @throws EmitError
     */
    final public function emit(
        array $values,
        mixed $id = null,
        ?string $stream = null,
        ?int $directTask = null,
        bool $needTaskIds = false,
        bool $tracked = true,
    ): ?array {
        $emitBuffer = $this->emitBuffer;
        if (\func_num_args() === 1 && \count($values) === $emitBuffer?->width && \array_is_list($values)) {
            foreach ($values as $value) {
                $emitBuffer->values[] = \is_scalar($value) ? $value : $emitBuffer->encode($value);
            }
            if (--$emitBuffer->room <= 0) {
                $this->driver()->onBufferFull();
            }
            return null;
        }
        return $this->driver()->emit($values, $id, $stream ?? 'default', $directTask, $needTaskIds, $tracked);
    }

    /** Tells the host that the source has no more tuples. */
    final public function done(): void
    {
        $this->driver()->done();
    }

    /**
     * Runs a call that may block for a long time, and returns its result. If the host needs the spout to answer another
     * request meanwhile, the call and the rest of the hook are abandoned.
     *
     * @template T
     * @param callable(): T $wait
     * @return T
     */
    final public function waiting(callable $wait): mixed
    {
        return $this->driver()->waiting($wait);
    }

    /** @internal */
    final protected function createDriver(HostConnection $host): Driver
    {
        $this->driver = $host->isBatch ? new BatchSpoutDriver($host, $this) : new ClassicSpoutDriver($host, $this);
        $this->emitBuffer = $this->driver->emitBuffer;
        return $this->driver;
    }

    private function driver(): SpoutDriver
    {
        return $this->driver ?? throw EmitError::notRunning($this);
    }
}
