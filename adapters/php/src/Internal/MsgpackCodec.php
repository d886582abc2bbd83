<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** The batch protocol's msgpack codec. A frame is a marker byte, a length and one msgpack map. */
final class MsgpackCodec implements Codec
{
    private const MARKER = "\xC1";
    private const HEADER_BYTES = 5;

    private readonly \MessagePack $packer;

    public function __construct()
    {
        $this->packer = new \MessagePack(false); // False turns off the formats that only PHP reads.
    }

    public function read(Channel $channel): ?string
    {
        $header = $channel->read(self::HEADER_BYTES);
        if ($header === null) {
            return null;
        }
        if ($header[0] !== self::MARKER) {
            throw new \UnexpectedValueException('a msgpack frame starts with the bytes ' . bin2hex($header));
        }
        return $channel->read(unpack('N', $header, 1)[1]);
    }

    public function decode(string $frame): array
    {
        return Decoder::noteEscapes($this->packer->unpack($frame), $frame);
    }

    public function frame(array $message): string
    {
        $body = $this->packer->pack($message);
        return self::MARKER . pack('N', \strlen($body)) . $body;
    }
}
