<?php

declare(strict_types=1);

namespace Polybolt;

use Polybolt\Internal\State\Key;
use Polybolt\Internal\State\Table;

/**
 * A task's state, which is a map that the host saves. Unlike an array, it treats "1984" and 1984 as two keys, and
 * accepts a list as a key.
 *
 * For speed, the accessors first check for a text key that has been used since the last checkpoint. That key can be
 * used directly as an array index, with no conversion.
 *
 * @implements \ArrayAccess<mixed, mixed>
 * @implements \IteratorAggregate<mixed, mixed>
 */
final class State extends Table implements \ArrayAccess, \Countable, \IteratorAggregate
{
    public function offsetExists(mixed $key): bool
    {
        if (\is_string($key) && isset($this->live[$key])) {
            return true;
        }
        $slot = Key::slot($key);
        return $this->load($slot) && $this->live[$slot] !== null;
    }

    /**
     * Returns the key's value, or null if the key is missing. It returns a reference, so that `++` and `[] =` change
     * the stored value.
     */
    public function &offsetGet(mixed $key): mixed
    {
        if (\is_string($key) && isset($this->live[$key])) {
            return $this->live[$key];
        }
        $slot = Key::slot($key);
        if (!$this->load($slot)) {
            $this->reserve($slot);
        }
        return $this->live[$slot];
    }

    public function offsetSet(mixed $key, mixed $value): void
    {
        if (\is_string($key) && isset($this->live[$key]) && $value !== null) {
            $this->live[$key] = $value;
            return;
        }
        // PHP passes null both for `$state[null] = $x` and for `$state[] = $x`. Accepting it would make each attempt to
        // append overwrite the one before.
        $slot = Key::slot($key ?? throw new \LogicException(
            'An entry of state needs a key. `$this->state[] = ...` cannot append, and null cannot be assigned to as a'
            . ' key. To use a key that may be null, put it in a list: `$this->state[[$key]] = ...`.'
        ));
        $this->put($slot, $value);
    }

    public function offsetUnset(mixed $key): void
    {
        $this->remove(Key::slot($key));
    }

    /** Returns whether the state has the key. Unlike `isset`, it is true for a key whose value is null. */
    public function has(mixed $key): bool
    {
        return $this->load(Key::slot($key));
    }

    /** @return list<mixed> */
    public function keys(): array
    {
        return array_map(Key::ofSlot(...), $this->slots());
    }

    public function clear(): void
    {
        array_map($this->remove(...), $this->slots());
    }

    public function &getIterator(): \Generator
    {
        foreach ($this->slots() as $slot) {
            if ($this->load($slot)) {
                yield Key::ofSlot($slot) => $this->live[$slot];
            }
        }
    }

    /** @return list<array{mixed, mixed}> */
    public function __debugInfo(): array
    {
        return array_map(fn (mixed $key): array => [$key, $this[$key]], $this->keys());
    }
}
