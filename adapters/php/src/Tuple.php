<?php

declare(strict_types=1);

namespace Polybolt;

use Polybolt\Internal\Inputs;

/**
 * One input of a bolt. `$tup['word']` reads a value by field name, and `$tup[0]` by position. It is only a view into
 * the batch that it came in, which makes it cheap to create.
 *
 * @property-read list<mixed> $values
 * @property-read list<string> $fields
 * @property-read string $component
 * @property-read string $stream
 * @property-read int $task
 * @property-read int|string $id
 * @implements \ArrayAccess<int|string, mixed>
 */
final class Tuple implements \ArrayAccess
{
    private const PROPERTIES = ['values', 'fields', 'component', 'stream', 'task', 'id'];

    /** @internal */
    public function __construct(public readonly Inputs $inputs, public int $index = 0)
    {
    }

    public function offsetGet(mixed $offset): mixed
    {
        return $this->inputs->columns[$offset][$this->index] ?? $this->inputs->column($offset)[$this->index];
    }

    /** @return array<string, mixed> The values by field name. */
    public function toArray(): array
    {
        return array_combine($this->inputs->fields, $this->__get('values'));
    }

    public function offsetExists(mixed $offset): bool
    {
        return $this->inputs->position($offset) !== null && $this[$offset] !== null;
    }

    public function offsetSet(mixed $offset, mixed $value): never
    {
        throw new \LogicException('A tuple cannot be changed: copy $tup->values and emit the copy.');
    }

    public function offsetUnset(mixed $offset): never
    {
        $this->offsetSet($offset, null);
    }

    public function __get(string $name): mixed
    {
        $inputs = $this->inputs;
        return match ($name) {
            'values' => \array_slice($inputs->values, $this->index * $inputs->width, $inputs->width),
            'id' => $this->index === 0
                ? $inputs->firstId
                : $inputs->ids[$this->index] ?? $inputs->firstId + $this->index,
            'fields', 'component', 'stream', 'task' => $inputs->$name,
            default => throw new \LogicException("A tuple has no property $name. Read a field as \$tup['$name']."),
        };
    }

    public function __set(string $name, mixed $value): never
    {
        $this->offsetSet($name, $value);
    }

    public function __isset(string $name): bool
    {
        return \in_array($name, self::PROPERTIES, true);
    }

    /**
     * Returns only this tuple's data, so that a tuple that is kept in `state` is saved without the rest of its batch.
     *
     * @return list<mixed>
     */
    public function __serialize(): array
    {
        return [$this->values, $this->id, $this->component, $this->stream, $this->task, $this->fields];
    }

    /** @param array<array-key, mixed> $data */
    public function __unserialize(array $data): void
    {
        // `$data` is either the list from `__serialize`, or the properties `inputs` and `index`. Stored state may have
        // the second form, which is how PHP saves an object by default.
        $this->inputs = $data['inputs'] ?? new Inputs($data[0], 1, ...\array_slice($data, 1), autoAck: true);
        $this->index = $data['index'] ?? 0;
    }

    /** @return array<string, mixed> */
    public function __debugInfo(): array
    {
        return array_combine(self::PROPERTIES, array_map($this->__get(...), self::PROPERTIES));
    }
}
