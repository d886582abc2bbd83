<?php

declare(strict_types=1);

namespace Polybolt\Internal;

final class Floats
{
    /**
     * Runs `json_encode` or `serialize` with `serialize_precision` at -1. Any other value rounds floats or pads them.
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
