<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

final class SortedList
{
    /** @param list<int> $sorted */
    public static function countBelow(array $sorted, int $limit): int
    {
        for ($low = 0, $high = \count($sorted); $low < $high;) {
            $middle = ($low + $high) >> 1;
            $sorted[$middle] < $limit ? $low = $middle + 1 : $high = $middle;
        }
        return $low;
    }
}
