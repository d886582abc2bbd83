<?php

declare(strict_types=1);

namespace Polybolt\Testing;

use Polybolt\Spout;

/** Runs a spout in a unit test. The spout is prepared and activated when the harness is made. */
final class SpoutHarness extends Harness
{
    /** Whether the spout has called `done`, and has had no failed tuple to replay since then. */
    public bool $done = false;

    /**
     * @param list<string>|array<string, list<string>> $outputs The fields of the default stream, or of each stream.
     * @param array<string, mixed> $conf
     * @param self|null $resume A run whose saved state this one starts from.
     * @throws HookError
     */
    public function __construct(Spout $spout, array $outputs, array $conf = [], ?self $resume = null)
    {
        parent::__construct($spout, $outputs, $conf, [], $resume);
        $this->askOrThrow('prepare');
        $this->activate();
    }

    /**
     * Calls `nextTuple` until the spout has emitted `$count` tuples, a call emits none, or the spout is done.
     *
     * @return list<Emit> The new tuples.
     */
    public function next(int $count = 1): array
    {
        $first = \count($this->emits);
        do {
            $before = \count($this->emits);
            $this->askOrThrow('next', ['count' => 1]);
        } while (!$this->done && \count($this->emits) > $before && \count($this->emits) - $first < $count);
        return \array_slice($this->emits, $first);
    }

    public function ack(Emit $emit): void
    {
        if ($emit->outcomeId !== null) {
            $this->askOrThrow('ack', ['ids' => [$emit->outcomeId, 1]]);
        }
    }

    /** Fails a tuple. The spout's `fail` hook runs only if the spout replays that tuple itself. */
    public function fail(Emit $emit): void
    {
        if ($emit->replayedBySpout) {
            $this->done = false;
            $this->askOrThrow('fail', ['ids' => [$emit->outcomeId, 1]]);
        }
    }

    public function activate(): void
    {
        $this->askOrThrow('activate');
    }

    public function deactivate(): void
    {
        $this->askOrThrow('deactivate');
    }

    protected function record(array $message): void
    {
        $this->done = $message['done'] ?? $this->done;
        parent::record($message);
    }
}
