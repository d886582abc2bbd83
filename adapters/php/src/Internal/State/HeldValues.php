<?php

declare(strict_types=1);

namespace Polybolt\Internal\State;

/**
 * Finds the state values to which the component still has a reference. The component can change those values without
 * going through `state`.
 */
final class HeldValues
{
    /** @param array<array-key, mixed> $array */
    public static function isShared(array $array, int|string $key): bool
    {
        return \ReflectionReference::fromArrayElement($array, $key) !== null;
    }

    /**
     * Removes from `$values` every value that the component does not hold. The component holds a value if a PHP
     * reference leads to it, or if an object in it still exists after the value has been removed.
     *
     * @param array<array-key, mixed> $values
     * @param array<array-key, true> $pinned The slots that are kept in any case.
     * @param \Closure(array-key): mixed $copyOf Decodes a removed value again.
     */
    public static function keepHeld(array &$values, array $pinned, \Closure $copyOf): void
    {
        $kept = $traces = [];
        foreach (array_keys($values) as $slot) {
            $trace = isset($pinned[$slot]) ? true : self::trace($values, $slot);
            if ($trace === true) {
                $kept[$slot] = &$values[$slot];
            } elseif ($trace !== null) {
                $traces[$slot] = $trace;
            }
        }
        $values = $kept;
        $traces = array_filter($traces, self::survives(...));
        if ($traces !== []) {
            gc_collect_cycles(); // An object may still exist only because it refers to itself.
        }
        foreach (array_filter($traces, self::survives(...)) as $slot => $trace) {
            $values[$slot] = \is_array($trace) ? self::insertSurvivors($trace, $copyOf($slot)) : $trace->get();
        }
    }

    /**
     * Records what is needed to find out later whether the component still refers to a part of `$array[$key]`. Returns
     * null if that value has no shared PHP reference and no object in it.
     *
     * @param array<array-key, mixed> $array
     * @return bool|\WeakReference<object>|array<array-key, mixed>|null True for a shared reference anywhere inside;
     *     otherwise weak references to the objects, in the shape of the arrays around them.
     */
    private static function trace(array $array, int|string $key): bool|\WeakReference|array|null
    {
        if (\ReflectionReference::fromArrayElement($array, $key) !== null) {
            return true;
        }
        $value = $array[$key];
        if (!\is_array($value)) {
            return \is_object($value) && !$value instanceof \UnitEnum ? \WeakReference::create($value) : null;
        }
        $traces = null;
        foreach ($value as $inner => $_) {
            $trace = self::trace($value, $inner);
            if ($trace === true) {
                return true;
            }
            if ($trace !== null) {
                $traces[$inner] = $trace;
            }
        }
        return $traces;
    }

    /** @param \WeakReference<object>|array<array-key, mixed> $trace */
    private static function survives(\WeakReference|array $trace): bool
    {
        return \is_array($trace) ? array_filter($trace, self::survives(...)) !== [] : $trace->get() !== null;
    }

    /**
     * Puts the objects that still exist into a fresh copy of the value, each at its old place.
     *
     * @param array<array-key, mixed> $traces
     * @param array<array-key, mixed> $copy
     * @return array<array-key, mixed> The copy, with the surviving objects in their places.
     */
    private static function insertSurvivors(array $traces, array $copy): array
    {
        foreach ($traces as $key => $trace) {
            $copy[$key] = \is_array($trace) ? self::insertSurvivors($trace, $copy[$key]) : $trace->get() ?? $copy[$key];
        }
        return $copy;
    }
}
