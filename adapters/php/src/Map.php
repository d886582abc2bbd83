<?php

declare(strict_types=1);

namespace Polybolt;

/**
 * Wraps a map that a PHP array would alter: an empty map, or one with a key such as "0". Iterating over it gives the
 * keys as strings.
 *
 * @implements \ArrayAccess<string, mixed>
 * @implements \IteratorAggregate<string, mixed>
 */
final class Map implements \ArrayAccess, \Countable, \IteratorAggregate, \JsonSerializable
{
    /** @param array<array-key, mixed> $entries */
    public function __construct(private array $entries = [])
    {
    }

    /** @return array<array-key, mixed> */
    public function toArray(): array
    {
        return $this->entries;
    }

    public function getIterator(): \Generator
    {
        foreach ($this->entries as $key => $value) {
            yield (string) $key => $value;
        }
    }

    public function count(): int
    {
        return \count($this->entries);
    }

    public function jsonSerialize(): object
    {
        return (object) $this->entries;
    }

    public function offsetExists(mixed $offset): bool
    {
        return isset($this->entries[$offset]);
    }

    public function offsetGet(mixed $offset): mixed
    {
        return $this->entries[$offset];
    }

    public function offsetSet(mixed $offset, mixed $value): void
    {
        $this->entries[$offset ?? throw new \LogicException('An entry of a map needs a key.')] = $value;
    }

    public function offsetUnset(mixed $offset): void
    {
        unset($this->entries[$offset]);
    }
}
