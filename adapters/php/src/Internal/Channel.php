<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** The way to the host: two descriptors, or a test harness. */
interface Pipe
{
    /** The next line with its ending, or null if the input ends first. */
    public function readLine(): ?string;

    /** That many bytes, or null if the input ends first. */
    public function read(int $length): ?string;

    /** False if nobody reads any more. */
    public function write(string $bytes): bool;

    /** Gives up for good, with a reason that the user will see. */
    public function abort(string $reason): never;
}
