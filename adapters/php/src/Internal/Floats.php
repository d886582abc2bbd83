<?php

declare(strict_types=1);

namespace Polybolt\Internal;

final class Floats
{
    /**
     * Returns the result of `$encode`, which calls `json_encode` or `serialize`. `serialize_precision` is -1 while it
     * runs, because any other setting rounds floats or pads them.
     *
     * @param \Closure(): string $encode
     */
    public static function exactly(\Closure $encode): string
    {
        $precision = ini_set('serialize_precision', '-1');
        try {
            return $encode();
        } finally {
            ini_set('serialize_precision', $precision);
        }
    }
}
