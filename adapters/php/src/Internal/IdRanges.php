<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * The protocol writes a list of ids as pairs of a first id and a count. For example, [1, 3, 9, 1] means the ids 1, 2, 3
 * and 9.
 */
final class IdRanges
{
    /**
     * @param list<int> $ids
     * @return list<int>
     */
    public static function of(array $ids): array
    {
        $ranges = [];
        foreach ($ids as $id) {
            self::append($ranges, $id, 1);
        }
        return $ranges;
    }

    /** @param list<int> $ranges */
    public static function append(array &$ranges, int $first, int $count): void
    {
        $last = \count($ranges) - 1;
        if ($last > 0 && $ranges[$last - 1] + $ranges[$last] === $first) {
            $ranges[$last] += $count;
        } else {
            array_push($ranges, $first, $count);
        }
    }

    /**
     * @param list<int> $ranges
     * @return \Generator<int>
     */
    public static function each(array $ranges): \Generator
    {
        foreach (array_chunk($ranges, 2) as [$first, $count]) {
            for ($id = $first; $id < $first + $count; $id++) {
                yield $id;
            }
        }
    }
}
