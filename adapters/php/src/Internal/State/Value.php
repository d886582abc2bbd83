<?php

declare(strict_types=1);

namespace Polybolt\Internal\State;

use Polybolt\Internal\Floats;

/**
 * Converts a state value to and from its stored text. The text begins with a tag: `i` for an integer, `p` for the
 * result of `serialize`, or `b` for that result in base64.
 */
final class Value
{
    public static function encode(mixed $value): string
    {
        if (\is_int($value)) {
            return "i$value";
        }
        $serial = Floats::exactly(static fn (): string => serialize($value));
        return preg_match('//u', $serial) ? "p$serial" : 'b' . base64_encode($serial);
    }

    public static function decode(string $text): mixed
    {
        $body = substr($text, 1);
        return match ($text[0] ?? '') {
            'i' => (int) $body,
            'p' => unserialize($body, ['max_depth' => 0]),
            'b' => unserialize(base64_decode($body), ['max_depth' => 0]),
            default => throw self::unknownFormat(),
        };
    }

    /** Returns a copy that shares no object with the value. */
    public static function copy(mixed $value): mixed
    {
        return self::decode(self::encode($value));
    }

    public static function unknownFormat(): \UnexpectedValueException
    {
        return new \UnexpectedValueException(
            'The stored state was not written by this version of the PHP adapter. To start over, run with --fresh.'
        );
    }
}
