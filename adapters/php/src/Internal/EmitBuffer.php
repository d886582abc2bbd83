<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * Where plain emits gather: those on the default stream with no option. `emit` appends to it directly, because one
 * more call would double its cost.
 */
final class Lane
{
    /** @var list<mixed> Row after row. Scalars are not yet checked. */
    public array $values = [];
    /** How many of the values belong to inputs that are over. The rest are the running hook's. */
    public int $sealed = 0;
    /** The number of values in a row, or -1 while every emit must go through the driver. */
    public int $width = -1;
    /** How many more tuples a spout may gather before it sends them. */
    public int $room = 0;

    public readonly int $defaultWidth;

    /** @var list<int> The input of each run of sealed tuples. */
    private array $anchors = [];
    /** @var list<int> The length of each run. */
    private array $counts = [];

    public function __construct(private readonly Outputs $outputs)
    {
        $this->defaultWidth = $outputs->defaultWidth();
    }

    public function setOpen(bool $open): void
    {
        $this->width = $open && $this->defaultWidth > 0 && !$this->outputs->checksAtOnce ? $this->defaultWidth : -1;
    }

    /** Encodes the next value of a row, or takes the row back and throws. */
    public function encode(mixed $value): mixed
    {
        $position = \count($this->values) % $this->defaultWidth;
        try {
            return $this->outputs->field('default', $position, $value);
        } catch (\Throwable $error) {
            $this->keep($this->unsealed() - $position);
            throw $error;
        }
    }

    /** Anchors the running hook's values to its input, and puts them beyond the reach of `keep` and `take`. */
    public function seal(int $inputId): void
    {
        $end = \count($this->values);
        $this->anchors[] = $inputId;
        $this->counts[] = ($end - $this->sealed) / $this->defaultWidth;
        $this->sealed = $end;
    }

    public function unsealed(): int
    {
        return \count($this->values) - $this->sealed;
    }

    /** Drops all but the first `$count` of the running hook's values. */
    public function keep(int $count): void
    {
        // `array_splice` would copy the sealed values each time.
        while ($this->unsealed() > $count) {
            array_pop($this->values);
        }
    }

    /** @return list<mixed> The running hook's values. */
    public function take(): array
    {
        if ($this->sealed > 0) {
            return array_splice($this->values, $this->sealed);
        }
        $values = $this->values;
        $this->values = [];
        return $values;
    }

    /** @return array{list<mixed>, list<int>, list<int>} The values, anchors and counts. */
    public function takeSealed(): array
    {
        $rest = \array_slice($this->values, $this->sealed);
        $this->keep(0);
        $taken = [$this->values, $this->anchors, $this->counts];
        [$this->values, $this->anchors, $this->counts, $this->sealed] = [$rest, [], [], 0];
        return $taken;
    }
}
