<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** The tuples of one `emit` message of the batch protocol. */
final class EmitMessage
{
    /** @var list<mixed> */
    public array $values = [];
    public int $count = 0;
    /** The id of the first tuple. It is set only for a spout that wants to hear of acks and fails. */
    public ?int $firstId = null;

    /**
     * The anchors of a bolt's tuples. Each entry applies to a run of consecutive tuples, whose length is in `$counts`.
     *
     * @var list<int|list<int>|null>
     */
    private array $anchors = [];
    /** @var list<int> */
    private array $counts = [];

    /** @param array<string, mixed> $options The message's other keys. */
    public function __construct(public readonly array $options)
    {
    }

    /**
     * Appends tuples to this message. They come in runs of consecutive tuples that have the same anchor.
     *
     * @param list<mixed> $values
     * @param list<int|list<int>|null> $anchors This is empty for a spout.
     * @param list<int> $counts The number of tuples in each run.
     */
    public function add(array $values, array $anchors, array $counts): void
    {
        $runs = $anchors === [] ? [] : $counts;
        if ($this->count === 0) {
            // Most messages get only one call of `add`, so the first call assigns the arrays, which avoids copying
            // them.
            [$this->values, $this->anchors, $this->counts] = [$values, $anchors, $runs];
        } else {
            array_push($this->values, ...$values);
            array_push($this->anchors, ...$anchors);
            array_push($this->counts, ...$runs);
        }
        $this->count += array_sum($counts);
    }

    /** @return array<string, mixed> */
    public function message(): array
    {
        return ['command' => 'emit'] + $this->options + [
            'id' => $this->firstId,
            'count' => $this->count,
            'values' => $this->values,
            'anchors' => $this->anchors ?: null,
            'counts' => $this->counts && \count($this->counts) < $this->count ? $this->counts : null,
        ];
    }

    /**
     * Splits this message into messages of at most `$size` tuples.
     *
     * @return \Generator<self>
     */
    public function split(int $size): \Generator
    {
        $width = intdiv(\count($this->values), $this->count);
        $run = 0;
        $takenFromRun = 0;
        for ($start = 0; $start < $this->count; $start += $size) {
            $part = new self($this->options);
            $part->count = min($size, $this->count - $start);
            $part->values = \array_slice($this->values, $start * $width, $part->count * $width);
            $part->firstId = $this->firstId === null ? null : $this->firstId + $start;
            for ($missing = $this->anchors ? $part->count : 0; $missing > 0; $missing -= $taken) {
                $part->anchors[] = $this->anchors[$run];
                $part->counts[] = $taken = min($missing, $this->counts[$run] - $takenFromRun);
                $takenFromRun += $taken;
                if ($takenFromRun === $this->counts[$run]) {
                    $run++;
                    $takenFromRun = 0;
                }
            }
            yield $part;
        }
    }
}
