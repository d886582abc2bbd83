<?php

declare(strict_types=1);

namespace Polybolt\Internal\State;

/**
 * Records the contents of each reference and object in a value. A rollback can then put the contents back into the same
 * references and objects.
 */
final class Snapshot
{
    /** Whether an object in the value holds another object. */
    public bool $hasInnerObjects = false;

    /**
     * Each reference, with the value that it had. The first reference is to the whole value.
     *
     * @var array<array-key, array{mixed, mixed}>
     */
    private array $references = [];
    /** @var array<int, array{object, array<array-key, mixed>}> */
    private array $objects = [];

    /**
     * Records the current contents of `$value`. Throws if `serialize` would silently lose a part of the value, such as
     * a resource.
     *
     * @throws \UnexpectedValueException
     */
    public function __construct(mixed &$value)
    {
        $this->references[] = [&$value, $value];
        $this->visit($value, false);
    }

    /** Puts the recorded contents back. Returns the reference that holds the whole value. */
    public function &restore(): mixed
    {
        foreach ($this->references as $pair) {
            $pair[0] = $pair[1];
        }
        foreach ($this->objects as [$object, $contents]) {
            try {
                self::refill($object, $contents);
            } catch (\Error) {
                continue; // The object is read-only. The caller uses a copy if the result differs.
            }
        }
        return $this->references[0][0];
    }

    private function visit(mixed $value, bool $inObject): void
    {
        if (\is_array($value)) {
            foreach ($value as $key => $item) {
                $id = \ReflectionReference::fromArrayElement($value, $key)?->getId();
                if ($id !== null) {
                    if (isset($this->references[$id])) {
                        continue;
                    }
                    $this->references[$id] = [&$value[$key], $item];
                }
                if (!\is_scalar($item)) {
                    $this->visit($item, $inObject);
                }
            }
        } elseif (str_starts_with(\gettype($value), 'resource') || self::losesContents($value)) {
            throw new \UnexpectedValueException('serialize() would lose the contents of a ' . get_debug_type($value));
        } elseif (\is_object($value) && !$value instanceof \UnitEnum && !isset($this->objects[spl_object_id($value)])) {
            $this->hasInnerObjects = $this->hasInnerObjects || $inObject;
            $this->objects[spl_object_id($value)] = [$value, $contents = self::contents($value)];
            $this->visit($contents, true);
        }
    }

    private static function losesContents(mixed $value): bool
    {
        return ($value instanceof \SplHeap || $value instanceof \SplPriorityQueue)
            && !method_exists($value, '__serialize');
    }

    /**
     * Returns the data of the object that `serialize` would save.
     *
     * @return array<array-key, mixed>
     */
    private static function contents(object $object): array
    {
        if (method_exists($object, '__serialize')) {
            $contents = $object->__serialize();
            $wrapsArray = $object instanceof \ArrayObject || $object instanceof \ArrayIterator;
            if ($wrapsArray && \is_array($contents[1] ?? null)) {
                $contents[1] = array_replace([], $contents[1]); // These classes keep changing the original array.
            }
            return $contents;
        }
        $properties = get_mangled_object_vars($object);
        if (!method_exists($object, '__sleep')) {
            return $properties;
        }
        $names = $object->__sleep();
        $isSaved = static fn (int|string $name): bool => \in_array(self::locate($object, $name)[1], $names, true);
        return array_filter($properties, $isSaved, ARRAY_FILTER_USE_KEY);
    }

    /** @param array<array-key, mixed> $contents */
    private static function refill(object $object, array $contents): void
    {
        if (method_exists($object, '__unserialize')) {
            self::emptyCollection($object);
            $object->__unserialize($contents);
            return;
        }
        $now = self::contents($object);
        foreach (array_keys($now + $contents) as $mangled) {
            [$scope, $name] = self::locate($object, $mangled);
            $put = static function () use ($object, $name, $contents, $mangled): void {
                if (\array_key_exists($mangled, $contents)) {
                    $object->$name = $contents[$mangled];
                } else {
                    unset($object->$name);
                }
            };
            if (!isset($now[$mangled], $contents[$mangled]) || $now[$mangled] !== $contents[$mangled]) {
                ((new \ReflectionClass($scope))->isInternal() ? $put : $put->bindTo(null, $scope))();
            }
        }
    }

    /** Empties an SPL collection, because its `__unserialize` adds to the items that it already holds. */
    private static function emptyCollection(object $object): void
    {
        if ($object instanceof \SplObjectStorage) {
            $object->removeAllExcept(new \SplObjectStorage());
        } elseif ($object instanceof \SplFixedArray) {
            $object->setSize(0);
        }
        while ($object instanceof \SplDoublyLinkedList && !$object->isEmpty()) {
            $object->pop();
        }
    }

    /**
     * Returns the class that may write the property, and the property's name without PHP's visibility prefix.
     *
     * @return array{string, string}
     */
    private static function locate(object $object, int|string $mangled): array
    {
        [, $scope, $name] = str_starts_with("$mangled", "\0") ? explode("\0", $mangled, 3) : ['', '*', "$mangled"];
        return [$scope === '*' ? $object::class : $scope, $name];
    }
}
