<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\EmitError;

/** Knows the streams that a component has declared, and checks each emit against them. */
final class Outputs
{
    /** Whether `emit` checks every value itself. If not, scalars are checked when they are sent, which is faster. */
    public bool $checksAtOnce = false;

    private bool $closed = false;

    /**
     * `$fields` lists the fields of each stream. It is null if the host does not send them.
     *
     * @param array<string, list<string>>|null $fields
     */
    public function __construct(
        private readonly string $component,
        private readonly ?array $fields,
        private readonly Encoder $encoder,
    ) {
    }

    public function defaultWidth(): int
    {
        return \count($this->fields['default'] ?? []);
    }

    public function close(): void
    {
        $this->closed = true;
    }

    /**
     * Checks one tuple against the stream's declaration, and encodes its values. Throws an EmitError if it is invalid.
     *
     * @param array<array-key, mixed> $values
     * @return list<mixed> The values in the form in which they are sent.
     */
    public function row(string $stream, array $values): array
    {
        if (!\array_is_list($values)) {
            $values = $this->inFieldOrder($stream, $values);
        }
        $problem = $this->problem($stream, $values);
        if ($problem !== null) {
            throw $this->error($stream, $problem);
        }
        $row = [];
        foreach ($values as $position => $value) {
            $row[] = $this->field($stream, $position, $value);
        }
        return $row;
    }

    /**
     * Checks tuples, given as one column for each field, and encodes their values. Throws an EmitError if invalid.
     *
     * @param array<array-key, mixed> $columns
     * @return list<mixed> The values row after row, in the form in which they are sent.
     */
    public function rows(string $stream, array $columns): array
    {
        $problem = $this->problem($stream, $columns) ?? match (true) {
            \count(array_filter($columns, is_array(...))) < \count($columns)
                => 'emitColumns takes an array for each field',
            \count(array_unique($lengths = array_map(count(...), $columns))) > 1
                => 'the columns differ in length (' . implode(', ', $lengths) . ')',
            default => null,
        };
        if ($problem !== null) {
            throw $this->error($stream, $problem);
        }
        $checks = $this->checksAtOnce;
        $width = \count($columns);
        $rows = array_fill(0, $width * \count($columns[0] ?? []), null);
        foreach ($columns as $position => $column) {
            $at = $position;
            foreach ($column as $value) {
                $rows[$at] = \is_scalar($value) && !$checks ? $value : $this->field($stream, $position, $value);
                $at += $width;
            }
        }
        return $rows;
    }

    public function field(string $stream, int $position, mixed $value): mixed
    {
        try {
            return $this->encoder->value($value);
        } catch (BadValue $bad) {
            $field = $this->fields[$stream][$position] ?? $position;
            throw $this->error($stream, "field \"$field\" holds {$bad->getMessage()}");
        }
    }

    /**
     * Puts values that are keyed by field name into the order of the stream's fields.
     *
     * @param array<array-key, mixed> $named
     * @return array<array-key, mixed> A list, unless the fields are unknown or the keys are not names.
     */
    private function inFieldOrder(string $stream, array $named): array
    {
        $fields = $this->fields[$stream] ?? null;
        if ($fields === null || array_filter(array_keys($named), is_string(...)) === []) {
            return $named;
        }
        if (\count($named) !== \count($fields) || array_diff_key(array_flip($fields), $named) !== []) {
            throw $this->error($stream, sprintf(
                'it got the keys [%.200s] for the fields [%s]; give exactly those keys, or put the array in a list to'
                    . ' send it as one value',
                implode(', ', array_keys($named)),
                implode(', ', $fields),
            ));
        }
        return array_map(static fn (string $field): mixed => $named[$field], $fields);
    }

    /** @param array<array-key, mixed> $values */
    private function problem(string $stream, array $values): ?string
    {
        $fields = $this->fields[$stream] ?? null;
        return match (true) {
            $this->closed => 'the host has let go by the time of close; emit from an earlier hook',
            $fields === null && $this->fields !== null => sprintf(
                'it is not declared; add it to the outputs (declared: %s)',
                implode(', ', array_keys($this->fields)) ?: 'none',
            ),
            !\array_is_list($values) => 'the values must be a list, in the order of the fields; use array_values()',
            $fields !== null && \count($values) !== \count($fields) => sprintf(
                'it got %d value(s) for the %d field(s) [%s]',
                \count($values),
                \count($fields),
                implode(', ', $fields),
            ),
            default => null,
        };
    }

    private function error(string $stream, string $problem): EmitError
    {
        return new EmitError("Component \"$this->component\" cannot emit on stream \"$stream\": $problem.");
    }
}
