<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Internal\BoltHooks;
use Polybolt\Internal\Handshake;
use Polybolt\Internal\HostConnection;
use Polybolt\Internal\Inputs;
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
    /** Whether the host and this adapter have agreed on the protocol feature `event-time`. */
    public readonly bool $hasEventTimeFeature;
    /** The highest event time that the current request allows. A tuple with a higher event time is rejected. */
    public int|float $maxTime = INF;
    /**
     * Called for each rejected tuple with its id, the reason and its event time. The driver sets this closure.
     *
     * @var \Closure(int, string, int|float): void
     */
    public \Closure $onReject;

    private readonly bool $hasTimerHook;
    private readonly string $timezone;
    /**
     * The schedules of timers, window ends and early results, listed by the clock that they follow. If two entries are
     * due at the same time, the one whose schedule comes first in the list fires first.
     *
     * @var array{wall: list<Schedule>, event: list<Schedule>}
     */
    private array $schedules = ['wall' => [], 'event' => []];
    /** The event time of the tuple or timer that is being handled. */
    private int|float|null $current = null;
    /** The highest event time among the tuples of the current request. */
    private int|float|null $highest = null;
    /** How many tuples of the current request were emitted to the late stream. */
    private int $lateCount = 0;
    private int $latenessMicros = 0;

    public function __construct(
        private readonly HostConnection $host,
        private readonly BoltHooks $bolt,
        public readonly bool $onEventTime,
    ) {
        $this->metadata = $host->store->table('m');
        $this->hasTimerHook = Handshake::defines($bolt, 'onTimer');
        $this->hasEventTimeFeature = $host->handshake->eventTime;
        $this->timezone = $host->handshake->timezone;
        $fire = static fn (string $name, array $timer) => $bolt->onTimer(Key::ofText($name), $timer[0]);
        $this->timers = $this->schedules[$this->clock()][] = new Schedule($host->store, 't', $fire);
    }

    /** @return 'event'|'wall' */
    public function clock(): string
    {
        return $this->onEventTime ? 'event' : 'wall';
    }

    /**
     * Registers the schedule on which windows close. It goes before the timers' schedule, so a timer that is set for a
     * window's end fires after the results of all windows with that end.
     */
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

    public function lateness(): int|float
    {
        return Seconds::fromMicros($this->latenessMicros);
    }

    public function wallTime(): int|float
    {
        return $this->host->fixedTime ?? microtime(true);
    }

    /**
     * Returns the watermark in seconds. It is minus infinity before the first one, and if the bolt is not on event
     * time.
     */
    public function watermark(): int|float
    {
        return $this->onEventTime ? $this->metadata[self::WATERMARK] ?? -INF : -INF;
    }

    /**
     * Returns the bolt's current time in seconds. On event time that is the time of the tuple or timer being handled,
     * or the watermark in other hooks, such as a tick. It throws if there is no event time yet. For a bolt that is not
     * on event time, it is the wall clock.
     */
    public function now(): int|float
    {
        $now = $this->onEventTime ? $this->current ?? $this->watermark() : $this->wallTime();
        return $now > -INF ? $now : throw new \LogicException(
            'There is no event time yet for after: to count from. Use at: instead.'
        );
    }

    public function setTimer(mixed $key, int|float|string|\DateTimeInterface|null $at, int|float|null $after): void
    {
        if (($at === null) === ($after === null)) {
            throw new \InvalidArgumentException('setTimer takes either at: or after:.');
        }
        if (!$this->hasTimerHook) {
            throw new \LogicException(get_debug_type($this->bolt) . ' sets a timer, so it must define onTimer.');
        }
        $time = Seconds::of($at ?? Seconds::add($this->now(), $after), "A timer's time", $this->timezone);
        $this->timers->set(Key::text($key), [$time]);
    }

    public function cancelTimer(mixed $key): void
    {
        $this->timers->cancel(Key::text($key));
    }

    /**
     * Reads the event times of a batch's tuples, and makes the highest accepted one the current event time.
     *
     * @return array<int, int|float> By index, the times that are above `$maxTime`.
     */
    public function observeAll(Inputs $inputs): array
    {
        $future = [];
        for ($index = 0; $index < $inputs->count; ++$index) {
            if (!$this->observe(new Tuple($inputs, $index))) {
                $future[$index] = $this->current;
            }
        }
        $this->current = $this->highest;
        return $future;
    }

    /**
     * Reads the tuple's event time, and calls the bolt's `process`, or rejects the tuple if its time is above
     * `$maxTime`. On event time the driver calls this method in place of the bolt's.
     */
    public function process(Tuple $tup): void
    {
        if ($this->observe($tup)) {
            $this->bolt->process($tup);
        } else {
            $this->reject($tup, 'future');
        }
    }

    /**
     * Rejects the tuple that is being processed, because of its event time. The host then makes it a dead letter.
     *
     * @param 'late'|'future' $reason
     */
    public function reject(Tuple $tup, string $reason): void
    {
        ($this->onReject)($tup->inputs->firstId + $tup->index, $reason, $this->current);
    }

    public function countLate(): void
    {
        ++$this->lateCount;
    }

    /** @return \Generator<\Closure> */
    public function fireByWallClock(): \Generator
    {
        return $this->fire('wall', $this->wallTime());
    }

    /** @return \Generator<\Closure> */
    public function fireByWatermark(int|float $time, bool $reset): \Generator
    {
        $this->metadata[self::WATERMARK] = $time = max(Seconds::round($time), $reset ? -INF : $this->watermark());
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

    /**
     * Brings every schedule up to date after state has been restored.
     *
     * @param array<string, list<string>> $changed What `StateStore::restore` returned.
     */
    public function restored(array $changed): void
    {
        foreach ([...$this->schedules['wall'], ...$this->schedules['event']] as $schedule) {
            $schedule->restored($changed);
        }
    }

    /**
     * Resets what was recorded for the current request, and returns what the host must be told about it.
     *
     * @return array<string, int|float|null> The keys `timer_in`, `event_time` and `late` for the `sync` of a request.
     */
    public function endRequest(): array
    {
        [$next, $highest, $late] = [$this->earliest('wall'), $this->highest, $this->lateCount];
        $this->highest = $this->current = null;
        $this->lateCount = 0;
        return [
            'timer_in' => $next === null ? null : max(0, $next[0] - $this->wallTime()),
            'event_time' => $highest === null
                ? null
                : Seconds::fromMicros(Seconds::toMicros($highest) - $this->latenessMicros),
            'late' => $late > 0 && $this->hasEventTimeFeature ? $late : null,
        ];
    }

    /**
     * Reads a tuple's event time, and makes it the current time. Returns false if the time is above `$maxTime`, which
     * means that the tuple must be rejected.
     */
    private function observe(Tuple $tup): bool
    {
        $time = $this->bolt->eventTime($tup);
        if (!\is_int($time)) {
            $time = Seconds::of($time, 'The result of eventTime', $this->timezone);
        }
        $this->current = $time;
        if ($time > $this->maxTime) {
            return false;
        }
        if (abs($time) >= Seconds::MAX) {
            throw Seconds::beyondLimit($time);
        }
        if ($this->highest === null || $time > $this->highest) {
            $this->highest = $time;
        }
        return true;
    }

    /**
     * Fires all event-time timers and closes all windows, at the end of input. Hooks may set new timers, so this works
     * in rounds, at most `FINAL_ROUNDS`. Each round goes up to the last timer or window end that exists when it begins.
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
     * Fires the timers, window ends and early results that are due on `$clock` at or before `$limit`, earliest first.
     * Timers that a hook sets meanwhile are included.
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
