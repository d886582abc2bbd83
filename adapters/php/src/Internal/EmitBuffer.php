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
     * The values of the gathered tuples, one tuple after another. The scalars among them have not been checked yet.
     *
     * @var list<mixed>
     */
    public array $values = [];
    /**
     * How many values at the start of `$values` are sealed, which means that the `process` call that emitted them has
     * returned. The values after them come from the running hook.
     */
    public int $sealed = 0;
    /**
     * The number of values that an emit must have to be added to this buffer. It is -1 while the buffer is closed, so
     * that no emit matches and every emit goes to the driver.
     */
    public int $width = -1;
    /** How many more tuples a spout may gather before it sends them. */
    public int $room = 0;

    public readonly int $defaultWidth;

    /**
     * For each finished `process` call that added tuples to this buffer, the id of its input.
     *
     * @var list<int>
     */
    private array $anchors = [];
    /**
     * For each entry of `$anchors`, the number of consecutive tuples that are anchored to it.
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

    /**
     * Returns the next value of the tuple being added, in the form in which it is sent. If the value cannot be sent,
     * this removes the tuple's earlier values from the buffer and throws.
     */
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

    /**
     * Anchors the tuples that the running hook has added to the input `$inputId`. After that, `keep` and `take` do not
     * affect those tuples.
     */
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

    /** Keeps the first `$count` values that the running hook has added to this buffer, and drops the rest of them. */
    public function keep(int $count): void
    {
        // This loop is faster than `array_splice`, which would copy the sealed values each time.
        while ($this->unsealed() > $count) {
            array_pop($this->values);
        }
    }

    /**
     * Removes and returns the values that the running hook has added to this buffer.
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
     * Removes the tuples that `seal` has anchored. Returns their values, their anchors, and the number of tuples for
     * each anchor.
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
