<?php

declare(strict_types=1);

namespace Polybolt;

use Polybolt\Internal\BatchBoltDriver;
use Polybolt\Internal\BoltDriver;
use Polybolt\Internal\BoltHooks;
use Polybolt\Internal\BoltSettings;
use Polybolt\Internal\ClassicBoltDriver;
use Polybolt\Internal\ConcurrentBoltDriver;
use Polybolt\Internal\Driver;
use Polybolt\Internal\EmitBuffer;
use Polybolt\Internal\Handshake;
use Polybolt\Internal\HostConnection;
use Polybolt\Internal\LazyTimerService;

/** A component that takes tuples and may emit others. Define `process` or `processMany`, then call `run`. */
abstract class Bolt extends Component implements BoltHooks
{
    /** Whether each input is acked when `process` returns. */
    protected bool $autoAck = true;
    /** Whether the emits of `process` are anchored to its input. */
    protected bool $autoAnchor = true;
    /** Whether the input fails when `process` throws. */
    protected bool $autoFail = true;
    /** The number of seconds by which the event times of tuples may be out of order. */
    protected int|float $lateness = 0;

    private ?BoltDriver $driver = null;
    private ?EmitBuffer $emitBuffer = null;

    /** @return void */
    public function process(Tuple $tup)
    {
    }

    /**
     * Define this hook in place of `process` to take many tuples at once. Its emits are anchored to the whole batch.
     *
     * @return void
     */
    public function processMany(Batch $batch)
    {
    }

    /**
     * Returns the time of a tuple. Defining this hook puts the bolt's timers and windows on event time.
     *
     * @return int|float|string|\DateTimeInterface Seconds since the epoch, ISO 8601 text or a date.
     */
    public function eventTime(Tuple $tup)
    {
        throw new \LogicException(get_debug_type($this) . ' does not define eventTime.');
    }

    /** @return void */
    public function onTimer(mixed $key, int|float $time)
    {
        throw new \LogicException(get_debug_type($this) . ' has set a timer, so it must define onTimer.');
    }

    /** @return void */
    public function processTick()
    {
    }

    /**
     * This hook runs when the host needs the bolt to ack or fail the tuples that it holds.
     *
     * @return void
     */
    public function flush()
    {
    }

    /**
     * This hook runs when the bolt's input has ended.
     *
     * @return void
     */
    public function finish()
    {
    }

    /**
     * Emits one tuple.
     *
     * @param array<array-key, mixed> $values One for each field of the stream: a list, or an array by field name.
     * @param array<Tuple>|null $anchors The inputs whose trees the tuple joins; `[]` leaves it untracked.
     * @return list<int>|null The receiving tasks, if `$needTaskIds` is set.
     * @throws EmitError
     */
    final public function emit(
        array $values,
        ?string $stream = null,
        ?array $anchors = null,
        ?int $directTask = null,
        bool $needTaskIds = false,
    ): ?array {
        $emitBuffer = $this->emitBuffer;
        // This is the fast path for an emit with no options. The conditions are nested because, without OPcache, each
        // `&&` or `?:` would cost two more instructions for every tuple.
        if (\func_num_args() == 1) {
            if (\count($values) === $emitBuffer?->width) {
                if (\array_is_list($values)) {
                    foreach ($values as $value) {
                        if (\is_scalar($value)) {
                            $emitBuffer->values[] = $value;
                        } else {
                            $emitBuffer->values[] = $emitBuffer->encode($value);
                        }
                    }
                    return null;
                }
            }
        }
        return $this->driver()->emit($values, $stream ?? 'default', $anchors, $directTask, $needTaskIds);
    }

    /**
     * Emits many tuples in one call.
     *
     * @param list<array<mixed>> $columns One array for each field, all of the same length.
     * @throws EmitError
     */
    final public function emitColumns(array $columns, string $stream = 'default'): void
    {
        $this->driver()->emitColumns($columns, $stream);
    }

    /**
     * Sets a timer, which calls `onTimer` with `$key` at the time `$at`, or after `$after` seconds. `$at` takes the
     * forms that `eventTime` may return. A key has one timer, so setting it again moves the timer.
     */
    final public function setTimer(
        mixed $key,
        int|float|string|\DateTimeInterface|null $at = null,
        int|float|null $after = null,
    ): void {
        $this->driver()->timers->service()->setTimer($key, $at, $after);
    }

    final public function cancelTimer(mixed $key): void
    {
        $this->driver()->timers->service()->cancelTimer($key);
    }

    final public function ack(Tuple $tup): void
    {
        $this->driver()->settle($tup, true);
    }

    final public function fail(Tuple $tup): void
    {
        $this->driver()->settle($tup, false);
    }

    /**
     * Returns whether the bolt uses timers. A host that has no timers refuses such a bolt at start-up. Override this if
     * the answer depends on the settings.
     *
     * @param array<string, mixed> $conf
     */
    protected function usesTimers(array $conf): bool
    {
        return Handshake::defines($this, 'onTimer');
    }

    /**
     * Returns whether the bolt runs on event time. Override this if the answer depends on the settings.
     *
     * @param array<string, mixed> $conf
     */
    protected function usesEventTime(array $conf): bool
    {
        return Handshake::defines($this, 'eventTime');
    }

    /** @internal */
    final protected function createDriver(HostConnection $host): Driver
    {
        $settings = fn (): BoltSettings
            => new BoltSettings($this->autoAck, $this->autoAnchor, $this->autoFail, $this->lateness);
        $conf = $host->handshake->conf;
        $timers = new LazyTimerService($host, $this, $this->usesTimers($conf), $this->usesEventTime($conf));
        $this->driver = match (true) {
            !$host->isBatch => new ClassicBoltDriver($host, $this, $settings, $timers),
            $host->handshake->concurrency > 1 => new ConcurrentBoltDriver($host, $this, $settings, $timers),
            default => new BatchBoltDriver($host, $this, $settings, $timers),
        };
        $this->emitBuffer = $this->driver->emitBuffer;
        return $this->driver;
    }

    private function driver(): BoltDriver
    {
        return $this->driver ?? throw EmitError::notRunning($this);
    }
}
