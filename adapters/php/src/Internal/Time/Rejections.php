<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Internal\IdRanges;

/** Gathers the tuples of one request that are rejected for their event times, so that they are sent together. */
final class Rejections
{
    /** @var array<string, list<int>> By reason, as ranges. */
    private array $ids = [];
    /** @var array<string, list<int|float>> */
    private array $times = [];

    /** @param 'late'|'future' $reason */
    public function add(int $id, string $reason, int|float $time): void
    {
        $this->ids[$reason] ??= [];
        IdRanges::append($this->ids[$reason], $id, 1);
        $this->times[$reason][] = $time;
    }

    /** @return list<array<string, mixed>> One `fail` for each reason. */
    public function takeMessages(): array
    {
        $messages = [];
        foreach ($this->ids as $reason => $ids) {
            $messages[] = ['command' => 'fail', 'ids' => $ids, 'reason' => $reason, 'times' => $this->times[$reason]];
        }
        $this->ids = $this->times = [];
        return $messages;
    }
}
