<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * Gathers plain emits, which are those on the default stream with no option. `emit` appends to `$values` directly,
 * because one more function call would double its cost.
 */
final class EmitBuffer
{
    /**
     * The values, row after row. The scalars among them have not been checked yet.
     *
     * @var list<mixed>
     */
    public array $values = [];
    /** The number of values whose inputs have been processed. The values after them come from the running hook. */
    public int $sealed = 0;
    /** The number of values in a row. It is -1 while the buffer is closed, so that every emit goes to the driver. */
    public int $width = -1;
    /** How many more tuples a spout may gather before it sends them. */
    public int $room = 0;

    public readonly int $defaultWidth;

    /**
     * The id of the input for each run of sealed tuples.
     *
     * @var list<int>
     */
    private array $anchors = [];
    /**
     * The number of tuples in each run.
     *
     * @var list<int>
     */
    private array $counts = [];

    public function __construct(private readonly Outputs $outputs)
    {
        $this->defaultWidth = $outputs->defaultWidth();
    }

    public function setOpen(bool $open): void
    {
        $this->width = $open && $this->defaultWidth > 0 && !$this->outputs->checksAtOnce ? $this->defaultWidth : -1;
    }

    /** Encodes the next value of a row. If the value cannot be sent, this removes the row so far and throws. */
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

    /** Anchors the running hook's values to its input. After that, `keep` and `take` no longer affect them. */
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
        // This loop is faster than `array_splice`, which would copy the sealed values each time.
        while ($this->unsealed() > $count) {
            array_pop($this->values);
        }
    }

    /**
     * Removes and returns the running hook's values.
     *
     * @return list<mixed>
     */
    public function take(): array
    {
        if ($this->sealed > 0) {
            return array_splice($this->values, $this->sealed);
        }
        $values = $this->values;
        $this->values = [];
        return $values;
    }

    /**
     * Removes the sealed tuples, and returns their values, anchors and counts.
     *
     * @return array{list<mixed>, list<int>, list<int>}
     */
    public function takeSealed(): array
    {
        $rest = \array_slice($this->values, $this->sealed);
        $this->keep(0);
        $taken = [$this->values, $this->anchors, $this->counts];
        [$this->values, $this->anchors, $this->counts, $this->sealed] = [$rest, [], [], 0];
        return $taken;
    }
}
