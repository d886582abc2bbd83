<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** Runs a spout on Storm's multilang protocol. Storm never replays a failed tuple, so this driver replays it. */
final class ClassicSpoutDriver extends SpoutDriver
{
    private const ATTEMPTS = 3;
    private const QUOTED_BYTES = 1000;

    /**
     * For each id, the emit message to replay and the number of attempts that it has had.
     *
     * @var array<int, array{array<string, mixed>, int}>
     */
    private array $replayable = [];
    private bool $emitted = false;

    public function waiting(callable $wait): mixed
    {
        return $wait(); // Emits are already sent, and this protocol cannot stop the liveness clock.
    }

    protected function handle(array $request): void
    {
        $error = match ($request['command'] ?? null) {
            'next' => $this->call($this->next(...)),
            'ack' => $this->acked((int) $request['id']),
            'fail' => $this->failed((int) $request['id']),
            'activate' => $this->call($this->spout->activate(...)),
            'deactivate' => $this->call($this->spout->deactivate(...)),
            default => null,
        };
        if ($error !== null) {
            $this->host->reportError($error);
        }
        $this->host->send(['command' => 'sync']);
    }

    protected function put(string $stream, array $row, ?int $task, bool $asks, string $replay, ?int $id): void
    {
        if ($replay === 'host') {
            $id ??= $this->newId();
            $this->replayable[$id] = [ClassicEmit::message($stream, $row, $task, false) + ['id' => "$id"], 1];
        }
        $this->emitted = true;
        $this->host->send(
            ClassicEmit::message($stream, $row, $task, $asks) + ['id' => $id === null ? null : "$id"]
        );
    }

    private function next(): void
    {
        if (!$this->isDone()) {
            $this->emitted = false;
            $this->spout->nextTuple();
            if (!$this->emitted) {
                $this->emittedNothing();
            }
        }
    }

    private function acked(int $id): ?string
    {
        unset($this->replayable[$id]);
        return $this->tell($id, true);
    }

    private function failed(int $id): ?string
    {
        if (!isset($this->replayable[$id])) {
            return $this->tell($id, false);
        }
        [$emit, $tries] = $this->replayable[$id];
        if ($tries !== ($this->host->handshake->conf['polybolt.attempts'] ?? self::ATTEMPTS)) {
            $this->replayable[$id] = [$emit, $tries + 1];
            $this->host->send($emit);
            return null;
        }
        unset($this->replayable[$id]);
        $this->forget($id);
        $values = substr(json_encode($emit['tuple'], JSON_UNESCAPED_UNICODE), 0, self::QUOTED_BYTES);
        return "Gave up on a tuple of stream \"$emit[stream]\" after $tries tries: $values";
    }
}
