<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Testing\HookError;

/** A Channel to a test harness in the same process. It carries JSON lines. */
final class LoopbackChannel implements Channel
{
    private string $unread = '';

    /** @param \Closure(array<string, mixed>): void $onMessage */
    public function __construct(private readonly \Closure $onMessage)
    {
    }

    /** @param array<string, mixed> $message */
    public function offer(array $message, Codec $codec = new JsonCodec()): void
    {
        $this->unread .= $codec->frame($message);
    }

    public function readLine(): ?string
    {
        return $this->unread === '' ? null : $this->read(strpos($this->unread, "\n") + 1);
    }

    public function read(int $length): ?string
    {
        [$bytes, $this->unread] = [substr($this->unread, 0, $length), substr($this->unread, $length)];
        return $bytes;
    }

    public function write(string $bytes): bool
    {
        foreach (array_diff(explode("\n", $bytes), ['', 'end']) as $line) {
            ($this->onMessage)((new ClassicCodec())->decode($line));
        }
        return true;
    }

    public function abort(string $reason): never
    {
        throw new HookError($reason);
    }
}
