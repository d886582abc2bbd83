<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * Holds emits, acks and fails until they are sent. It sends them in few frames of limited size. The emits go first, so
 * that they arrive before the acks of their anchors.
 */
final class Outbox
{
    private const FRAME_TUPLES = 1 << 16;
    private const FRAME_BYTES = 8 << 20;
    private const PROTOCOL_LIMIT_BYTES = 128 << 20;

    /** @var list<EmitMessage> */
    private array $emits = [];
    /**
     * The latest message of each stream. Tuples are added only to that message, because adding one to an earlier
     * message would change the order of the stream's tuples.
     *
     * @var array<string, EmitMessage>
     */
    private array $latest = [];
    /** @var list<array<string, mixed>> */
    private array $outcomes = [];
    /**
     * The acked ids, as ranges. They are sent after `$outcomes`.
     *
     * @var list<int>
     */
    private array $acks = [];

    public function __construct(private readonly HostConnection $host)
    {
    }

    /**
     * Returns the `emit` message to which the next tuple with these options must be added. It is the stream's latest
     * message if the tuple fits there, and otherwise a new one.
     *
     * @param array<string, mixed> $options
     * @param int|null $id A spout's id for that tuple.
     */
    public function emits(array $options, ?int $id = null): EmitMessage
    {
        $emits = $this->latest[$options['stream']] ?? null;
        $nextId = $emits?->firstId === null ? null : $emits->firstId + $emits->count;
        if ($emits?->options !== $options || $nextId !== $id) {
            $this->emits[] = $this->latest[$options['stream']] = $emits = new EmitMessage($options);
            $emits->firstId = $id;
        }
        return $emits;
    }

    public function ack(int $first, int $count): void
    {
        IdRanges::append($this->acks, $first, $count);
    }

    /** @param list<int> $ranges */
    public function fail(array $ranges, ?string $error): void
    {
        $this->collectAcks();
        $this->outcomes[] = ['command' => 'fail', 'ids' => $ranges, 'error' => HostConnection::text($error)];
    }

    public function isEmpty(): bool
    {
        return !$this->emits && !$this->outcomes && !$this->acks;
    }

    /**
     * Sends all the held emits, acks and fails.
     *
     * @param array<string, mixed> ...$last Messages to send after the rest.
     * @return int The bytes that the emits took.
     */
    public function send(array ...$last): int
    {
        $this->collectAcks();
        [$allEmits, $messages] = [$this->emits, [...$this->outcomes, ...$last]];
        $this->emits = $this->latest = $this->outcomes = [];

        $bytes = 0;
        $unsent = '';
        foreach ($allEmits as $emits) {
            foreach ($this->frames($emits) as $frame) {
                $bytes += \strlen($frame);
                $unsent .= $frame;
                if (\strlen($unsent) >= self::FRAME_BYTES) {
                    $this->host->write($unsent);
                    $unsent = '';
                }
            }
        }
        $this->host->write($unsent . implode(array_map($this->host->frame(...), $messages)));
        return $bytes;
    }

    private function collectAcks(): void
    {
        if ($this->acks) {
            $this->outcomes[] = ['command' => 'ack', 'ids' => $this->acks];
            $this->acks = [];
        }
    }

    /** @return \Generator<string> */
    private function frames(EmitMessage $emits): \Generator
    {
        $size = self::FRAME_TUPLES;
        if ($emits->count <= $size) {
            $frame = $this->frame($emits);
            if (\strlen($frame) <= self::FRAME_BYTES || $emits->count === 1) {
                yield \strlen($frame) <= self::PROTOCOL_LIMIT_BYTES ? $frame : $this->refuseOversized($emits);
                return;
            }
            $size = max(1, intdiv($emits->count * self::FRAME_BYTES, 2 * \strlen($frame)));
            unset($frame);
        }
        foreach ($emits->split($size) as $part) {
            yield from $this->frames($part);
        }
    }

    private function frame(EmitMessage $emits): string
    {
        try {
            return $this->host->frame($emits->message());
        } catch (\JsonException) {
            $emits->values = array_map($this->host->encoder->checkScalar(...), $emits->values);
            return $this->host->frame($emits->message());
        }
    }

    private function refuseOversized(EmitMessage $tuple): string
    {
        $sizes = array_map(fn (mixed $value): int => \strlen($this->host->frame([$value])), $tuple->values);
        $refusal = Escape::of('refused', 'a value that takes its tuple past the limit of 128 MiB');
        $tuple->values = array_fill(0, \count($sizes), null);
        $tuple->values[array_search(max($sizes), $sizes, true)] = $refusal;
        return $this->frame($tuple);
    }
}
