<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** Turns messages into frames and back. */
interface Codec
{
    /** Reads one frame. Returns null at the end of the input, even if the input ends in the middle of a frame. */
    public function read(Channel $channel): ?string;

    /**
     * @return array<array-key, mixed>
     * @throws \JsonException|\UnexpectedValueException
     */
    public function decode(string $frame): array;

    /**
     * @param array<string, mixed> $message
     * @throws \JsonException For a float that is not finite, or text that is not UTF-8.
     */
    public function frame(array $message): string;
}
