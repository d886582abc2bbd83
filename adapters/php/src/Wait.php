<?php

declare(strict_types=1);

namespace Polybolt;

/**
 * Waits for a time or for a stream. In a `process` call of a bolt with `concurrency`, the bolt's other `process` calls
 * run during the wait. Anywhere else the methods simply block.
 */
final class Wait
{
    private const LONGEST_SELECT_SECONDS = 3600;

    /**
     * The fiber of the `process` call that is running. A wait suspends only this fiber, because any other fiber
     * belongs to a library.
     *
     * @internal
     */
    public static ?\Fiber $processFiber = null;

    private readonly float $deadline;

    /**
     * @internal
     * @param resource|null $stream
     */
    public function __construct(float $seconds, private readonly mixed $stream, private readonly bool $writes = false)
    {
        $this->deadline = self::now() + (is_nan($seconds) ? throw new \ValueError('Cannot wait for NAN.') : $seconds);
    }

    public static function seconds(float $seconds): void
    {
        (new self($seconds, null))->await();
    }

    /**
     * Waits until the stream can be read.
     *
     * @param resource $stream
     * @return bool False if the timeout, in seconds, came first.
     */
    public static function readable(mixed $stream, float $timeout = INF): bool
    {
        return (new self($timeout, self::open($stream)))->await();
    }

    /**
     * Waits until the stream can be written to.
     *
     * @param resource $stream
     * @return bool False if the timeout, in seconds, came first.
     */
    public static function writable(mixed $stream, float $timeout = INF): bool
    {
        return (new self($timeout, self::open($stream), true))->await();
    }

    /**
     * Blocks until one of the waits is over, or a signal comes.
     *
     * @internal
     * @param array<array-key, self> $waits
     * @return array<array-key, bool|string> For each that is over: true if its stream is ready, false if its time is
     *     up, or why it cannot be waited for.
     */
    public static function first(array $waits): array
    {
        $seconds = min(array_column($waits, 'deadline')) - self::now();
        $micros = (int) ceil(max(0, min($seconds, self::LONGEST_SELECT_SECONDS)) * 1e6);
        $onStreams = array_filter($waits, static fn (self $wait): bool => $wait->stream !== null);
        $outcomes = [];
        if ($onStreams === []) {
            usleep($micros);
        } elseif (\is_string($outcomes = self::select($onStreams, $micros))) {
            $blame = static fn (self $wait): array|string => self::select([$wait], 0);
            $outcomes = array_filter(array_map($blame, $onStreams), is_string(...));
        }
        $now = self::now();
        $expired = array_filter($waits, static fn (self $wait): bool => $wait->deadline <= $now);
        return $outcomes + array_fill_keys(array_keys($expired), false);
    }

    /**
     * Waits up to `$micros` microseconds for the stream of any of the waits to be ready.
     *
     * @param array<array-key, self> $waits
     * @return array<array-key, true>|string The waits that are ready, or PHP's error message.
     */
    private static function select(array $waits, int $micros): array|string
    {
        $reads = $writes = $none = [];
        foreach ($waits as $id => $wait) {
            $wait->writes ? $writes[$id] = $wait->stream : $reads[$id] = $wait->stream;
        }
        set_error_handler(static fn (int $level, string $warning) => throw new \ErrorException($warning));
        try {
            stream_select($reads, $writes, $none, 0, $micros);
            return array_fill_keys(array_keys($reads + $writes), true);
        } catch (\ErrorException | \TypeError | \ValueError $error) {
            return str_contains($error->getMessage(), '[4]') ? [] : $error->getMessage(); // EINTR
        } finally {
            restore_error_handler();
        }
    }

    /** @return resource */
    private static function open(mixed $stream): mixed
    {
        return \is_resource($stream) ? $stream : throw new \TypeError(
            'Expected an open stream, not ' . get_debug_type($stream) . '.'
        );
    }

    private static function now(): float
    {
        return hrtime(true) / 1e9;
    }

    private function await(): bool
    {
        $suspends = self::$processFiber !== null && self::$processFiber === \Fiber::getCurrent();
        do {
            $outcome = $suspends ? \Fiber::suspend($this) : self::first([$this])[0] ?? null;
        } while ($outcome === null);
        return \is_bool($outcome) ? $outcome : throw new \RuntimeException("Cannot wait on that stream: $outcome");
    }
}
