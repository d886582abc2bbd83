<?php

declare(strict_types=1);

namespace Polybolt\Internal\State;

use Polybolt\Bytes;
use Polybolt\Internal\Floats;

/**
 * Converts a state key to and from its two forms, which are called its text and its slot.
 *
 * The text is what the host stores: `s` followed by a string, or `j` followed by JSON. The slot is the index in the
 * adapter's arrays. A string key is its own slot. The slot of any other key is the byte 0xFF followed by the key's
 * text. UTF-8 never has that byte, so the two kinds of slot cannot collide.
 */
final class Key
{
    private const NOT_A_STRING = "\xFF";
    private const NAMES_OF_UTC = ['Z', '+00:00', 'GMT', 'Etc/UTC'];
    private const JSON = JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE | JSON_THROW_ON_ERROR;

    public static function slot(mixed $key): string
    {
        return \is_string($key) && preg_match('//u', $key) ? $key : self::NOT_A_STRING . self::text($key);
    }

    public static function text(mixed $key): string
    {
        if (\is_int($key)) {
            return "j$key";
        }
        $plain = self::plain($key);
        return \is_string($plain) ? "s$plain" : 'j' . Floats::exactly(static fn () => json_encode($plain, self::JSON));
    }

    public static function ofSlot(int|string $slot): mixed
    {
        return str_starts_with("$slot", self::NOT_A_STRING) ? self::ofText(substr($slot, 1)) : "$slot";
    }

    public static function ofText(string $text): mixed
    {
        $body = substr($text, 1);
        return $text[0] === 's' ? $body : self::fromPlain(json_decode($body, flags: JSON_THROW_ON_ERROR));
    }

    /** Converts the stored text of a key to JSON, which is how an error message shows the key. */
    public static function textToJson(string $text): string
    {
        return $text[0] === 's' ? json_encode(substr($text, 1), self::JSON) : substr($text, 1);
    }

    public static function slotToText(int|string $slot): string
    {
        return str_starts_with("$slot", self::NOT_A_STRING) ? substr($slot, 1) : "s$slot";
    }

    public static function textToSlot(string $text): string
    {
        return match ($text[0] ?? '') {
            's' => substr($text, 1),
            'j' => self::NOT_A_STRING . $text,
            default => throw Value::unknownFormat(),
        };
    }

    /** Returns the key as plain data, in which equal keys are identical. For example, 1.0 becomes 1. */
    private static function plain(mixed $key): mixed
    {
        return match (true) {
            \is_string($key) => preg_match('//u', $key) ? $key : throw new \InvalidArgumentException(
                'A key must be UTF-8 text. Wrap binary data in Polybolt\Bytes.'
            ),
            \is_int($key), \is_bool($key), $key === null => $key,
            \is_float($key) && is_finite($key) => abs($key) < PHP_INT_MAX && floor($key) === $key ? (int) $key : $key,
            \is_array($key) && \array_is_list($key) => array_map(self::plain(...), $key),
            $key instanceof Bytes => ['bytes' => base64_encode($key->data)],
            $key instanceof \DateTimeInterface => self::plainTime($key),
            default => throw new \InvalidArgumentException(
                'A key must be text, a finite number, a date or a list of those, not this '
                    . get_debug_type($key) . '.'
            ),
        };
    }

    /** @return array{time: string, zone: string, class: string} */
    private static function plainTime(\DateTimeInterface $time): array
    {
        $zone = $time->format('e');
        $zone = \in_array($zone, self::NAMES_OF_UTC, true) ? 'UTC' : $zone;
        return ['time' => $time->format('U.u'), 'zone' => $zone, 'class' => $time::class];
    }

    private static function fromPlain(mixed $plain): mixed
    {
        return match (true) {
            \is_array($plain) => array_map(self::fromPlain(...), $plain),
            isset($plain->time) => $plain->class::createFromInterface(
                \DateTimeImmutable::createFromFormat('U.u', $plain->time)->setTimezone(new \DateTimeZone($plain->zone))
            ),
            \is_object($plain) => new Bytes(base64_decode($plain->bytes)),
            default => $plain,
        };
    }
}
