<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** The batch protocol's JSON codec. A frame is one JSON object on one line. */
final class JsonCodec implements Codec
{
    private const FLAGS = JSON_PRESERVE_ZERO_FRACTION | JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE;

    public function read(Channel $channel): ?string
    {
        return $channel->readLine();
    }

    public function decode(string $frame): array
    {
        return Decoder::noteEscapes(json_decode($frame, true, flags: JSON_THROW_ON_ERROR), $frame);
    }

    public function frame(array $message): string
    {
        return Floats::exactly(static fn (): string => json_encode($message, self::FLAGS | JSON_THROW_ON_ERROR)) . "\n";
    }
}
