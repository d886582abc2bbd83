<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Batch;
use Polybolt\Internal\BoltHooks;
use Polybolt\Internal\Handshake;
use Polybolt\Internal\HostConnection;
use Polybolt\Internal\State\Key;
use Polybolt\State;
use Polybolt\Tuple;

/**
 * Keeps a bolt's timers and its watermark, and fires timers and closes windows in order of time.
 *
 * The methods whose names begin with `fire` yield one closure for each timer or window. The driver must call each
 * closure before it asks for the next, because a hook may set or cancel timers.
 */
final class TimerService
{
    /** The watermark's key in the metadata table. */
    private const WATERMARK = 'watermark';
    /**
     * At the end of input, timers may set further timers for this many rounds. Without a limit, a timer that always
     * sets another would keep the run from ending.
     */
    private const FINAL_ROUNDS = 100;

    public readonly State $metadata;
    public readonly Schedule $timers;

    private readonly bool $hasTimerHook;
    /**
     * Of two entries that are due at the same time, the one whose schedule comes first in its list fires first.
     *
     * @var array{wall: list<Schedule>, event: list<Schedule>}
     */
    private array $schedules = ['wall' => [], 'event' => []];
    /** The event time of the tuple or timer that is being handled. */
    private int|float|null $current = null;
    /** The highest event time among the tuples of the current request. */
    private int|float|null $highest = null;
    private int $latenessMicros = 0;

    public function __construct(
        private readonly HostConnection $host,
        private readonly BoltHooks $bolt,
        public readonly bool $onEventTime,
    ) {
        $this->metadata = $host->store->table('m');
        $this->hasTimerHook = Handshake::defines($bolt, 'onTimer');
        $fire = static fn (string $name, array $timer) => $bolt->onTimer(Key::ofText($name), $timer[0]);
        $this->timers = $this->schedules[$this->clock()][] = new Schedule($host->store, 't', $fire);
    }

    /** @return 'event'|'wall' */
    public function clock(): string
    {
        return $this->onEventTime ? 'event' : 'wall';
    }

    /** Windows close before the timers of the same time, so a timer at a window's end follows all its results. */
    public function addWindowEnds(Schedule $schedule): void
    {
        array_unshift($this->schedules[$this->clock()], $schedule);
    }

    public function addEarlyResults(Schedule $schedule): void
    {
        $this->schedules['wall'][] = $schedule;
    }

    public function setLateness(int|float $seconds): void
    {
        $this->latenessMicros = Seconds::duration($seconds, '$lateness', least: 0);
    }

    public function wallTime(): int|float
    {
        return $this->host->fixedTime ?? microtime(true);
    }

    /** It is minus infinity before the first watermark, and on the wall clock. */
    public function watermark(): int|float
    {
        return $this->onEventTime ? $this->metadata[self::WATERMARK] ?? -INF : -INF;
    }

    /** On event time, a hook that has no tuple or timer, such as a tick, is at the watermark. */
    public function now(): int|float
    {
        $now = $this->onEventTime ? $this->current ?? $this->watermark() : $this->wallTime();
        return $now > -INF ? $now : throw new \LogicException(
            'There is no event time yet for after: to count from. Use at: instead.'
        );
    }

    public function setTimer(mixed $key, int|float|\DateTimeInterface|null $at, int|float|null $after): void
    {
        if (($at === null) === ($after === null)) {
            throw new \InvalidArgumentException('setTimer takes either at: or after:.');
        }
        if (!$this->hasTimerHook) {
            throw new \LogicException(get_debug_type($this->bolt) . ' sets a timer, so it must define onTimer.');
        }
        $time = Seconds::of($at ?? Seconds::add($this->now(), $after), "A timer's time");
        $this->timers->set(Key::text($key), [$time]);
    }

    public function cancelTimer(mixed $key): void
    {
        $this->timers->cancel(Key::text($key));
    }

    /** Reads the event times of a batch. The batch as a whole has the highest of them. */
    public function observeAll(Batch $batch): void
    {
        foreach ($batch as $tup) {
            $this->observe($tup);
        }
        $this->current = $this->highest;
    }

    /** On event time the driver calls this in place of the bolt's own `process`, to read the event time first. */
    public function process(Tuple $tup): void
    {
        $this->observe($tup);
        $this->bolt->process($tup);
    }

    /** @return \Generator<\Closure> */
    public function fireByWallClock(): \Generator
    {
        return $this->fire('wall', $this->wallTime());
    }

    /** @return \Generator<\Closure> */
    public function fireByWatermark(int|float $time): \Generator
    {
        $this->metadata[self::WATERMARK] = $time = max(Seconds::round($time), $this->watermark());
        return $this->fire('event', $time);
    }

    /**
     * Fires every timer and closes every event-time window, because the input has ended.
     *
     * @return \Generator<\Closure>
     */
    public function fireAtEnd(): \Generator
    {
        return $this->onEventTime ? $this->fireInRounds() : $this->fireEachTimerOnce();
    }

    /** @param array<string, list<string>> $changed What `StateStore::restore` returned. */
    public function restored(array $changed): void
    {
        foreach ([...$this->schedules['wall'], ...$this->schedules['event']] as $schedule) {
            $schedule->restored($changed);
        }
    }

    /** @return array<string, int|float|null> The keys `timer_in` and `event_time` for the `sync` of a request. */
    public function endRequest(): array
    {
        [$next, $highest] = [$this->earliest('wall'), $this->highest];
        $this->highest = $this->current = null;
        return [
            'timer_in' => $next === null ? null : max(0, $next[0] - $this->wallTime()),
            'event_time' => $highest === null
                ? null
                : Seconds::fromMicros(Seconds::toMicros($highest) - $this->latenessMicros),
        ];
    }

    private function observe(Tuple $tup): void
    {
        $this->current = $time = Seconds::ofEvent($this->bolt->eventTime($tup));
        if ($this->highest === null || $time > $this->highest) {
            $this->highest = $time;
        }
    }

    /**
     * Each round moves event time to the last timer or window end that exists when the round begins.
     *
     * @return \Generator<\Closure>
     */
    private function fireInRounds(): \Generator
    {
        for ($round = 0; $this->earliest('event') !== null; $round++) {
            if ($round === self::FINAL_ROUNDS) {
                $this->bolt->log("The input has ended, so timers that set timers stop after $round rounds.");
                return;
            }
            $times = array_map(static fn (Schedule $schedule) => $schedule->latest(), $this->schedules['event']);
            yield from $this->fire('event', max($times));
        }
    }

    /**
     * Fires the wall-clock timers without waiting. A timer that sets itself again does not fire a second time.
     *
     * @return \Generator<\Closure>
     */
    private function fireEachTimerOnce(): \Generator
    {
        $fired = [];
        for ($round = 0; $round < self::FINAL_ROUNDS; $round++) {
            $times = array_diff_key($this->timers->times(), $fired);
            if ($times === []) {
                return;
            }
            asort($times);
            foreach (array_keys($times) as $name) {
                if ($this->timers->timeOf($name) !== null) {
                    $fired[$name] = true;
                    yield fn () => $this->timers->fire($name);
                }
            }
        }
    }

    /**
     * Fires what is due at or before `$limit`, earliest first, including the timers that are set meanwhile.
     *
     * @return \Generator<\Closure>
     */
    private function fire(string $clock, int|float $limit): \Generator
    {
        $limit = Seconds::round($limit);
        while (($next = $this->earliest($clock)) !== null && Seconds::round($next[0]) <= $limit) {
            $this->current = $clock === 'event' ? $next[0] : null;
            yield $next[1]->fireEarliest(...);
        }
        $this->current = null;
    }

    /** @return array{int|float, Schedule}|null The earliest time on that clock, and the schedule that has it. */
    private function earliest(string $clock): ?array
    {
        $next = null;
        foreach ($this->schedules[$clock] as $schedule) {
            $time = $schedule->earliest();
            if ($time !== null && ($next === null || $time < $next[0])) {
                $next = [$time, $schedule];
            }
        }
        return $next;
    }
}
