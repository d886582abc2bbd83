<?php

declare(strict_types=1);

namespace Polybolt;

use Polybolt\Internal\BatchBolt;
use Polybolt\Internal\BoltDriver;
use Polybolt\Internal\BoltSettings;
use Polybolt\Internal\ClassicBolt;
use Polybolt\Internal\ConcurrentBolt;
use Polybolt\Internal\Driver;
use Polybolt\Internal\Handshake;
use Polybolt\Internal\Host;
use Polybolt\Internal\Lane;
use Polybolt\Internal\LazyTimerService;

/** A component that takes tuples and may emit others. Define `process` or `processMany`, then call `run`. */
abstract class Bolt extends Component
{
    /** Ack each input when `process` returns. */
    protected bool $autoAck = true;
    /** Anchor the emits of `process` to its input. */
    protected bool $autoAnchor = true;
    /** Fail the input when `process` throws. */
    protected bool $autoFail = true;
    /** On event time, by how many seconds tuples may be out of order. */
    protected int|float $lateness = 0;

    private ?BoltDriver $driver = null;
    private ?Lane $lane = null;

    /** @return void */
    public function process(Tuple $tup)
    {
    }

    /**
     * Takes the place of `process`. Its emits are anchored to the whole batch.
     *
     * @return void
     */
    public function processMany(Batch $batch)
    {
    }

    /**
     * Defining this puts the bolt's timers and windows on event time.
     *
     * @return int|float|\DateTimeInterface Seconds since the epoch.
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
     * The host needs the tuples that this bolt holds to be acked or failed.
     *
     * @return void
     */
    public function flush()
    {
    }

    /**
     * The input has ended.
     *
     * @return void
     */
    public function finish()
    {
    }

    /**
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
        $lane = $this->lane;
        // Without OPcache, each `&&` or `?:` would be two more steps for every tuple.
        if (\func_num_args() == 1) {
            if (\count($values) === $lane?->width) {
                if (\array_is_list($values)) {
                    foreach ($values as $value) {
                        if (\is_scalar($value)) {
                            $lane->values[] = $value;
                        } else {
                            $lane->values[] = $lane->encode($value);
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

    /** A key has one timer, so setting it again moves it. Times are in seconds. */
    final public function setTimer(
        mixed $key,
        int|float|\DateTimeInterface|null $at = null,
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
     * A bolt that does is refused at start-up where there are no timers. Override this if it depends on the settings.
     *
     * @param array<string, mixed> $conf
     */
    protected function usesTimers(array $conf): bool
    {
        return Handshake::defines($this, 'onTimer');
    }

    /**
     * Override this if it depends on the settings.
     *
     * @param array<string, mixed> $conf
     */
    protected function usesEventTime(array $conf): bool
    {
        return Handshake::defines($this, 'eventTime');
    }

    /** @internal */
    final protected function createDriver(Host $host): Driver
    {
        $settings = fn (): BoltSettings
            => new BoltSettings($this->autoAck, $this->autoAnchor, $this->autoFail, $this->lateness);
        $conf = $host->handshake->conf;
        $timers = new LazyTimerService($host, $this, $this->usesTimers($conf), $this->usesEventTime($conf));
        $this->driver = match (true) {
            !$host->isBatch => new ClassicBolt($host, $this, $settings, $timers),
            $host->handshake->concurrency > 1 => new ConcurrentBolt($host, $this, $settings, $timers),
            default => new BatchBolt($host, $this, $settings, $timers),
        };
        $this->lane = $this->driver->lane;
        return $this->driver;
    }

    private function driver(): BoltDriver
    {
        return $this->driver ?? throw EmitError::notRunning($this);
    }
}
