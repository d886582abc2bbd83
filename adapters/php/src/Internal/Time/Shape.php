<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

/**
 * The kind and size of a bolt's windows. If a shape is worked out from one saved window, the fields that the window
 * does not reveal are null.
 */
final class Shape
{
    /**
     * @param 'time'|'count'|'session' $kind
     * @param int|null $length In microseconds or tuples, like `$every`. For sessions it is the gap.
     * @param 'event'|'wall'|null $clock Count windows have none.
     */
    public function __construct(
        public readonly string $kind,
        public readonly ?int $length,
        public readonly ?int $every = null,
        public readonly ?string $clock = null,
    ) {
    }

    /** @return list<string|int|null> The form in which it is stored. */
    public function fields(): array
    {
        return [$this->kind, $this->length, $this->every, $this->clock];
    }

    /** @return list<int> The starts of the windows that hold a time or a tuple number, earliest first. */
    public function startsAround(int $position): array
    {
        // The formula of `firstStartEndingAfter` is repeated here, to save a function call for every tuple.
        $outside = $position - $this->length;
        $start = $outside - ($outside % $this->every + $this->every) % $this->every;
        $starts = [];
        while (($start += $this->every) <= $position) {
            $starts[] = $start;
        }
        return $starts;
    }

    /** Returns the start of the earliest window that ends after a time. */
    public function firstStartEndingAfter(int $time): int
    {
        $outside = $time - $this->length;
        return $outside - ($outside % $this->every + $this->every) % $this->every + $this->every;
    }

    public function __toString(): string
    {
        $amount = fn (int $size) => $this->kind === 'count' ? "$size tuples" : Seconds::fromMicros($size) . ' s';
        return match (true) {
            $this->length === null => 'session windows',
            $this->kind === 'session' => "session windows with a gap of {$amount($this->length)}",
            $this->every === null => "windows of {$amount($this->length)}",
            $this->every === $this->length => "tumbling windows of {$amount($this->length)}",
            default => "sliding windows of {$amount($this->length)} every {$amount($this->every)}",
        } . match ($this->clock) {
            'event' => ' on event time',
            'wall' => ' on the wall clock',
            null => '',
        };
    }
}
