<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * Holds the tuples of one request from the host. The other adapters call this InputBatch. Here the name must stay,
 * because stored state can contain it: it is part of a serialized Tuple or Batch.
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
