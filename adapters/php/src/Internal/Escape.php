<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * Builds escapes. An escape is a map of the form `{"$polybolt": [kind, content]}`. It is sent in place of a value that
 * a codec or a library would alter.
 */
final class Escape
{
    public const MARKER = '$polybolt';

    /** @return array<string, array{string, mixed}> */
    public static function of(string $kind, mixed $content): array
    {
        return [self::MARKER => [$kind, $content]];
    }

    /**
     * @param array<array-key, mixed> $entries
     * @return array<string, array{string, mixed}>
     */
    public static function map(array $entries): array
    {
        $pairs = [];
        foreach ($entries as $key => $value) {
            array_push($pairs, (string) $key, $value);
        }
        return self::of('map', $pairs);
    }
}
