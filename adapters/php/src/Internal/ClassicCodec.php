<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * Storm's codec, in which a frame is JSON text followed by a line that says `end`.
 *
 * On this protocol the host does not escape the values that json_decode would alter or reject. This class escapes those
 * values itself before it decodes a frame. The messages that it returns therefore look like those of the batch
 * protocol.
 */
final class ClassicCodec implements Codec
{
    /**
     * Matches the JSON tokens that must be rewritten before decoding: keys, bare NaN and Infinity, and integers that
     * may exceed 64 bits. It skips strings that are values.
     */
    private const TOKEN_TO_ESCAPE = '/"[^"]*+"(?!\s*+:)(*SKIP)(*FAIL)|"[^"]*+"|NaN|-?Infinity'
        . '|(?<![\d.eE+-])-?\d{19,}+(?![.eE])/';
    /** This prefix is put before each key, because some strings cannot be property names of a PHP object. */
    private const KEY_PREFIX = '_';

    private readonly JsonCodec $json;

    public function __construct()
    {
        $this->json = new JsonCodec();
    }

    public function read(Channel $channel): ?string
    {
        $text = '';
        while (($line = $channel->readLine()) !== "end\n" && $line !== "end\r\n") {
            if ($line === null) {
                return null;
            }
            $text .= $line;
        }
        return $text;
    }

    public function decode(string $frame): array
    {
        // Escaped backslashes and quote marks are rewritten, so that every remaining quote mark opens or ends a string.
        $text = strtr($frame, ['\\\\' => '\\u005c', '\\"' => '\\u0022']);
        $text = preg_replace_callback(self::TOKEN_TO_ESCAPE, self::protect(...), $text);
        $message = self::toWireForm(json_decode($text, flags: JSON_THROW_ON_ERROR));
        return \is_array($message) ? $message : throw new \UnexpectedValueException('a frame is not an object');
    }

    public function frame(array $message): string
    {
        // The DEL character is escaped, because it crashes Storm's JSON parser when the parser is set up for direct
        // emits.
        return str_replace("\x7f", '\u007f', $this->json->frame($message)) . "end\n";
    }

    /** @param array{string} $match */
    private static function protect(array $match): string
    {
        [$token] = $match;
        if ($token[0] === '"') {
            return '"' . self::KEY_PREFIX . substr($token, 1);
        }
        if ((string) (int) $token === $token) {
            return $token;
        }
        return json_encode([self::KEY_PREFIX . Escape::MARKER => [is_numeric($token) ? 'int' : 'float', $token]]);
    }

    private static function toWireForm(mixed $value): mixed
    {
        if (!$value instanceof \stdClass) {
            return \is_array($value) ? array_map(self::toWireForm(...), $value) : $value;
        }
        $entries = [];
        foreach ($value as $key => $item) {
            $entries[substr($key, \strlen(self::KEY_PREFIX))] = self::toWireForm($item);
        }
        return Decoder::needsWrapper($entries) ? Escape::map($entries) : $entries;
    }
}
