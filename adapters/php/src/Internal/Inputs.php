<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * Holds the tuples of one request from the host. The other adapters call this class InputBatch. It must not be renamed,
 * because a serialized Tuple or Batch in stored state can contain the class name.
 */
final class Inputs
{
    /** @var array<array-key, list<mixed>> The columns read so far, by field name or position. */
    public array $columns = [];
    /**
     * For each tuple that cannot be given to the bolt, its index and the reason.
     *
     * @var array<int, BadValue>
     */
    public array $refusals = [];
    /** @var array<int, true> The indexes of the tuples that were acked by hand, or failed. */
    public array $settled = [];
    /** @var list<int>|null The id of each tuple. It is null if the ids count up from `$firstId` with no gap. */
    public ?array $ids = null;

    public readonly int $width;

    /**
     * @param list<mixed> $values `$count` rows, one after the other.
     * @param list<string> $fields
     */
    public function __construct(
        public array $values,
        public readonly int $count,
        public readonly int|string $firstId,
        public readonly string $component,
        public readonly string $stream,
        public readonly int $task,
        public readonly array $fields,
        public readonly bool $autoAck,
    ) {
        $this->width = intdiv(\count($values), max($count, 1));
    }

    public function decodeEscapes(): void
    {
        foreach ($this->values as $at => $value) {
            try {
                if (\is_array($value)) {
                    $this->values[$at] = Decoder::exact($value);
                }
            } catch (BadValue $bad) {
                $field = $this->fields[$at % $this->width] ?? $at % $this->width;
                $this->refusals[intdiv($at, $this->width)] ??= new BadValue(
                    "Field \"$field\" on stream \"$this->stream\" of \"$this->component\" holds {$bad->getMessage()}."
                );
            }
        }
    }

    /**
     * Returns a copy of these inputs without the excluded tuples. The remaining tuples keep their ids.
     *
     * @param array<int, mixed> $excluded Its keys are the indexes to leave out.
     */
    public function without(array $excluded): self
    {
        $values = $ids = [];
        for ($index = 0; $index < $this->count; ++$index) {
            if (!isset($excluded[$index])) {
                $ids[] = $this->firstId + $index;
                array_push($values, ...\array_slice($this->values, $index * $this->width, $this->width));
            }
        }
        $origin = [$this->component, $this->stream, $this->task, $this->fields];
        $rest = new self($values, \count($ids), $ids[0] ?? $this->firstId, ...$origin, autoAck: $this->autoAck);
        $rest->ids = $ids;
        return $rest;
    }

    /** @return list<int> */
    public function idRanges(): array
    {
        return $this->ids === null ? [$this->firstId, $this->count] : IdRanges::of($this->ids);
    }

    public function position(int|string $field): ?int
    {
        $position = \is_int($field) ? $field : array_search($field, $this->fields, true);
        return $position !== false && $position >= 0 && $position < $this->width ? $position : null;
    }

    /** @return list<mixed> */
    public function column(int|string $field): array
    {
        return $this->columns[$field] ??= $this->extract($this->position($field) ?? throw new \OutOfBoundsException(
            "Stream \"$this->stream\" of \"$this->component\" has no field \"$field\". Its fields are: "
                . implode(', ', $this->fields) . '.'
        ));
    }

    /** @return list<mixed> */
    private function extract(int $position): array
    {
        [$values, $width] = [$this->values, $this->width];
        if ($width === 1) {
            return $values;
        }
        $column = [];
        for ($at = $position, $end = \count($values); $at < $end; $at += $width) {
            $column[] = $values[$at];
        }
        return $column;
    }
}
