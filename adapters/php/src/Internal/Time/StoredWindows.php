<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

/**
 * The form in which open windows are stored.
 *
 * A window is stored under the name `wSTART KEY`, as the list `[when it is due, end, accumulator]`. Starts and ends are
 * microseconds or tuple numbers. Count windows are never due, because they close when they are full.
 *
 * A slice is stored under the same kind of name, as `[ACC => accumulator]`. The list of a window whose tuples are all
 * in slices has no accumulator.
 */
final class StoredWindows
{
    /**
     * The letters that name the state tables. In order, the tables hold: windows that close at a time, count windows,
     * each key's tuple count or session starts, and the slices of sliding windows.
     */
    public const BY_TIME = 'w';
    public const BY_COUNT = 'c';
    public const INDEX = 'k';
    public const SLICES = 's';

    /** The positions of the end and the accumulator in the list that stores a window. */
    public const END = 1;
    public const ACC = 2;

    /** @return array{int, string} The window's start, and the text of its key. */
    public static function parseName(string $name): array
    {
        [$start, $key] = explode(' ', substr($name, 1), 2);
        return [(int) $start, $key];
    }
}
