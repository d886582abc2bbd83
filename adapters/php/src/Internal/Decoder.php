<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Bytes;
use Polybolt\Map;

/** Turns values from the form in which they are sent into the form that a component sees. */
final class Decoder
{
    /**
     * The kinds of value that the host is asked to escape. `number` covers integers beyond 64 bits, which PHP's
     * decoders would alter.
     */
    public const ESCAPES = ['bytes', 'map', 'number'];

    /**
     * Returns a decoded batch message with the key `escaped` added, which says whether the frame contains the escape
     * marker. If it is false, the message's values need not be searched for escapes.
     *
     * @return array<string, mixed>
     */
    public static function noteEscapes(mixed $message, string $frame): array
    {
        if (!\is_array($message)) {
            throw new \UnexpectedValueException('a frame is not a map');
        }
        $message['escaped'] = str_contains($frame, Escape::MARKER);
        return $message;
    }

    /** @param array<array-key, mixed> $entries */
    public static function needsWrapper(array $entries): bool
    {
        foreach ($entries as $key => $value) {
            if (\is_int($key)) {
                return true;
            }
        }
        return $entries === [];
    }

    /** @throws BadValue */
    public static function exact(mixed $value): mixed
    {
        return self::value($value, true);
    }

    /**
     * Decodes the escapes in the configuration. The configuration is never emitted, so its types need not be kept
     * exactly: every map becomes an array, and an integer beyond 64 bits becomes a string of digits.
     *
     * @param array<array-key, mixed> $settings
     * @return array<array-key, mixed>
     */
    public static function settings(array $settings): array
    {
        return self::value($settings, false);
    }

    private static function value(mixed $value, bool $exact): mixed
    {
        if (!\is_array($value)) {
            return $value;
        }
        if (\count($value) === 1 && isset($value[Escape::MARKER])) {
            return self::unescape($value[Escape::MARKER], $exact);
        }
        foreach ($value as $key => $item) {
            if (\is_array($item)) {
                $value[$key] = self::value($item, $exact);
            }
        }
        return $value;
    }

    private static function unescape(mixed $escape, bool $exact): mixed
    {
        [$kind, $content] = \is_array($escape) ? $escape + [null, null] : [null, null];
        $value = match ([$kind, get_debug_type($content)]) {
            ['bytes', 'string'] => ($data = base64_decode($content, true)) === false ? null : new Bytes($data),
            ['float', 'string'] => self::float($content),
            ['int', 'string'] => self::integer($content, $exact),
            ['map', 'array'] => self::map($content, $exact),
            default => null,
        };
        return $value ?? throw new BadValue('a malformed ' . Escape::MARKER . ' escape');
    }

    private static function float(string $text): ?float
    {
        return match ($text) {
            'NaN' => NAN,
            'Infinity' => INF,
            '-Infinity' => 0 - INF,
            default => is_numeric($text) ? (float) $text : null,
        };
    }

    private static function integer(string $digits, bool $exact): int|string
    {
        if ((string) (int) $digits === $digits) {
            return (int) $digits;
        }
        return $exact ? throw new BadValue("$digits, which is no 64-bit integer; send it as text") : $digits;
    }

    /**
     * @param list<mixed> $pairs
     * @return array<array-key, mixed>|Map|null
     */
    private static function map(array $pairs, bool $exact): array|Map|null
    {
        $entries = [];
        foreach (array_chunk($pairs, 2) as $pair) {
            if (\count($pair) !== 2 || !\is_string($pair[0])) {
                return null;
            }
            $entries[$pair[0]] = self::value($pair[1], $exact);
        }
        return $exact && self::needsWrapper($entries) ? new Map($entries) : $entries;
    }
}
