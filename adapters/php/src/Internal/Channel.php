<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** Reads and writes the bytes of frames. The other end is the host, or a test harness. */
interface Channel
{
    /** Returns the next line with its line ending, or null if the input ends first. */
    public function readLine(): ?string;

    /** Returns exactly `$length` bytes, or null if the input ends first. */
    public function read(int $length): ?string;

    /** Writes all the bytes. Returns false if the other end has been closed. */
    public function write(string $bytes): bool;

    /** Ends the component's run, and shows the reason to the user. */
    public function abort(string $reason): never;
}
