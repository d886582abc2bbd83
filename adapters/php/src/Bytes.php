<?php

declare(strict_types=1);

namespace Polybolt;

/** Wraps binary data. A PHP string without this wrapper is sent as text, and must be UTF-8. */
final class Bytes implements \Stringable
{
    public function __construct(public readonly string $data)
    {
    }

    public function __toString(): string
    {
        return $this->data;
    }
}
