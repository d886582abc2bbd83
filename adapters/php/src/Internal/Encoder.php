<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Bytes;
use Polybolt\Map;

/**
 * Copies a component's values into the form in which they are sent. A later change to a value therefore does not change
 * what is sent.
 */
final class Encoder
{
    private const MAX_DEPTH = 100;

    /**
     * `$writesJson` is true if the codec is JSON.
     *
     * @param bool $writesJson Only JSON writes a stdClass as a map, and integer keys as text.
     */
    public function __construct(private readonly bool $writesJson)
    {
    }

    /** @throws BadValue */
    public function value(mixed $value, int $depth = 0): mixed
    {
        return match (true) {
            \is_string($value) => self::text($value),
            \is_int($value), \is_bool($value), $value === null => $value,
            \is_float($value) => is_finite($value) ? $value : self::notFinite($value),
            \is_array($value) => \array_is_list($value) ? $this->items($value, $depth) : $this->map($value, $depth),
            $value instanceof Bytes => Escape::of('bytes', base64_encode($value->data)),
            $value instanceof Map => $this->map($value->toArray(), $depth),
            $value instanceof \stdClass => $this->map((array) $value, $depth),
            default => throw new BadValue('a ' . get_debug_type($value) . ' (convert it to a scalar or an array)'),
        };
    }

    /**
     * Checks a scalar that the fast path of `emit` did not check, and returns the form in which it is sent. `emit` has
     * already returned and cannot throw, so a bad value is replaced by an escape that makes the host refuse the tuple.
     */
    public function checkScalar(mixed $value): mixed
    {
        try {
            return \is_scalar($value) ? $this->value($value) : $value;
        } catch (BadValue $bad) {
            return Escape::of('refused', $bad->getMessage());
        }
    }

    private static function text(string $text): string
    {
        return preg_match('//u', $text) === 1
            ? $text
            : throw new BadValue('a string that is not UTF-8 (wrap binary data in Polybolt\Bytes)');
    }

    /** @return array<string, mixed> */
    private static function notFinite(float $value): array
    {
        return Escape::of('float', is_nan($value) ? 'NaN' : ($value > 0 ? 'Infinity' : '-Infinity'));
    }

    /**
     * @param array<array-key, mixed> $items
     * @return array<array-key, mixed>
     */
    private function items(array $items, int $depth): array
    {
        if ($depth >= self::MAX_DEPTH) {
            throw new BadValue('a value nested more than ' . self::MAX_DEPTH . ' deep');
        }
        $copy = [];
        foreach ($items as $key => $item) {
            $copy[\is_string($key) ? self::text($key) : $key] = $this->value($item, $depth + 1);
        }
        return $copy;
    }

    /**
     * @param array<array-key, mixed> $entries
     * @return array<array-key, mixed>|\stdClass
     */
    private function map(array $entries, int $depth): array|\stdClass
    {
        $copy = $this->items($entries, $depth);
        if (\array_key_exists(Escape::MARKER, $copy)) {
            return Escape::map($copy);
        }
        if (!$this->writesJson) {
            return Decoder::needsWrapper($copy) ? Escape::map($copy) : $copy;
        }
        return \array_is_list($copy) ? (object) $copy : $copy;
    }
}
