<?php

declare(strict_types=1);

namespace Polybolt;

use Polybolt\Internal\BatchSpout;
use Polybolt\Internal\ClassicSpout;
use Polybolt\Internal\Driver;
use Polybolt\Internal\Host;
use Polybolt\Internal\Lane;
use Polybolt\Internal\SpoutDriver;

/** A source of tuples. Define `nextTuple`, then call `run`. */
abstract class Spout extends Component
{
    private ?SpoutDriver $driver = null;
    private ?Lane $lane = null;

    /**
     * Emits what is ready, if anything.
     *
     * @return void
     */
    abstract public function nextTuple();

    /**
     * The tuple that was emitted with this id is fully processed, or safely set aside.
     *
     * @return void
     */
    public function ack(mixed $id)
    {
    }

    /**
     * The tuple that was emitted with this id failed. A spout that defines this hook replays such tuples itself.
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
        $lane = $this->lane;
        if (\func_num_args() === 1 && \count($values) === $lane?->width && \array_is_list($values)) {
            foreach ($values as $value) {
                $lane->values[] = \is_scalar($value) ? $value : $lane->encode($value);
            }
            if (--$lane->room <= 0) {
                $this->driver()->makeRoom();
            }
            return null;
        }
        return $this->driver()->emit($values, $id, $stream ?? 'default', $directTask, $needTaskIds, $tracked);
    }

    /** Says that there are no more tuples. */
    final public function done(): void
    {
        $this->driver()->done();
    }

    /**
     * Runs a call that may block for long, and returns its result. When the host needs the spout's attention, the wait
     * and the rest of the hook are abandoned.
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
    final protected function createDriver(Host $host): Driver
    {
        $this->driver = $host->isBatch ? new BatchSpout($host, $this) : new ClassicSpout($host, $this);
        $this->lane = $this->driver->lane;
        return $this->driver;
    }

    private function driver(): SpoutDriver
    {
        return $this->driver ?? throw EmitError::notRunning($this);
    }
}
