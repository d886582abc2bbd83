<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Internal\Time\OpenWindows;
use Polybolt\Internal\Time\Seconds;
use Polybolt\Internal\Time\StoredWindows;
use Polybolt\Internal\Time\TimerService;
use Polybolt\Internal\Time\TimeWindows;

/**
 * Makes a bolt's TimerService at its first use, so that a bolt without timers or windows does not load the code for
 * them.
 */
final class LazyTimerService
{
    /** The service if the bolt is on event time, and otherwise null. */
    public readonly ?TimerService $eventTimeService;

    private ?TimerService $service = null;
    private ?OpenWindows $windows = null;

    public function __construct(
        private readonly HostConnection $host,
        private readonly BoltHooks $bolt,
        private readonly bool $usesTimers,
        private readonly bool $onEventTime,
    ) {
        $this->eventTimeService = $host->handshake->durable && $onEventTime ? $this->service() : null;
    }

    /**
     * Returns "windows", "event time" or "timers", whichever the bolt is first found to use, for an error message.
     * Returns null if the bolt is not known to use any of them.
     */
    public function feature(): ?string
    {
        return match (true) {
            $this->bolt instanceof WindowOpener => 'windows',
            $this->onEventTime => 'event time',
            default => $this->usesTimers ? 'timers' : null,
        };
    }

    /** Returns the reason why the bolt cannot run under this host, or null if it can. */
    public function problem(): ?string
    {
        return $this->feature() === null || $this->host->handshake->durable ? null : $this->refusal();
    }

    public function service(): TimerService
    {
        return $this->service ??= $this->host->handshake->durable
            ? new TimerService($this->host, $this->bolt, $this->onEventTime)
            : throw new \LogicException($this->refusal());
    }

    public function beforePrepare(): void
    {
        if ($this->onEventTime || $this->bolt instanceof WindowOpener) {
            $this->host->store->usage->record();
        }
    }

    public function afterPrepare(int|float $lateness): void
    {
        $this->eventTimeService?->setLateness($lateness);
        if ($this->bolt instanceof WindowOpener) {
            $this->windows = $this->bolt->attachWindows($this->host, $this->service());
        }
        if ($this->service !== null) {
            $this->checkSavedTimersAndWindows();
        }
    }

    /**
     * Brings the indexes of timers and windows up to date after state has been restored.
     *
     * @param array<string, list<array-key>> $changed What `StateStore::restore` returned.
     */
    public function restored(array $changed): void
    {
        if (\count($changed) > 1) {
            $this->service()->restored($changed);
            $this->windows?->restored($changed);
        }
    }

    /** @return iterable<\Closure> */
    public function fireByWallClock(): iterable
    {
        return $this->service?->fireByWallClock() ?? [];
    }

    /** @return iterable<\Closure> */
    public function fireByWatermark(int|float $time, bool $reset): iterable
    {
        if ($reset) {
            yield from $this->windows?->beforeWatermarkReset() ?? [];
        }
        yield from $this->eventTimeService?->fireByWatermark($time, $reset) ?? [];
    }

    /**
     * Describes the bolt's event-time settings for the host. Returns null if the bolt is not on event time.
     *
     * @return array<string, bool|int|float>|null The key `on_event_time` for the `sync` of `prepare`.
     */
    public function describeEventTime(): ?array
    {
        return $this->eventTimeService === null ? null : [
            'windows' => $this->windows instanceof TimeWindows,
            'late_stream' => $this->windows instanceof TimeWindows && $this->windows->lateStream !== null,
            'lateness' => $this->eventTimeService->lateness(),
        ];
    }

    /**
     * Returns the watermark of the bolt's output: no later result belongs to a window that starts before this time. For
     * a bolt without time windows it is the bolt's own watermark. Returns null if the bolt is not on event time.
     */
    public function outputWatermark(): int|float|null
    {
        $watermark = $this->eventTimeService?->watermark();
        return $watermark !== null && $this->windows instanceof TimeWindows && abs($watermark) < Seconds::MAX
            ? Seconds::fromMicros($this->windows->outputWatermark(Seconds::toMicros($watermark)))
            : $watermark;
    }

    /**
     * Yields closures that close every window and fire every timer, for the end of the input. Count windows and
     * wall-clock windows close first, so that a timer which the hook `result` sets for them still fires.
     *
     * @return iterable<\Closure>
     */
    public function fireAtEnd(): iterable
    {
        if ($this->windows !== null && $this->windows->shape->clock !== 'event') {
            yield from $this->windows->closeAll();
        }
        yield from $this->service?->fireAtEnd() ?? [];
    }

    /**
     * Ends a request for the TimerService, and returns what the host must be told about timers and event time.
     *
     * @return array<string, int|float|null> The keys `timer_in`, `event_time` and `late` for the `sync` of a request.
     */
    public function endRequest(): array
    {
        return $this->service?->endRequest() ?? [];
    }

    /** Throws if the saved state has timers, windows or slices that the bolt's current code cannot handle. */
    private function checkSavedTimersAndWindows(): void
    {
        $name = get_debug_type($this->bolt);
        $count = fn (string $letter): int => \count($this->host->store->table($letter));
        if ($this->windows === null && $count(StoredWindows::BY_TIME) + $count(StoredWindows::BY_COUNT) > 0) {
            throw new \UnexpectedValueException(
                "The saved state has open windows, but $name is not a WindowBolt. Change the bolt back, or run with"
                    . ' --fresh to start over.'
            );
        }
        if ($count(StoredWindows::SLICES) > 0 && !Handshake::defines($this->bolt, 'merge')) {
            throw new \UnexpectedValueException(
                "The saved state has slices of sliding windows, but $name does not define merge. Define it again, or"
                    . ' run with --fresh to start over.'
            );
        }
        if ($this->service->timers->earliest() !== null && !Handshake::defines($this->bolt, 'onTimer')) {
            throw new \UnexpectedValueException(
                "The saved state has timers, but $name does not define onTimer. Define it, even if it does nothing,"
                    . ' or run with --fresh to start over.'
            );
        }
    }

    private function refusal(): string
    {
        $feature = $this->feature() ?? 'timers';
        return get_debug_type($this->bolt) . " uses $feature, which this host does not offer. Use polybolt run.";
    }
}
