<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\LogLevel;
use Polybolt\Tuple;

/** Runs a bolt on Storm's multilang protocol. */
final class ClassicBoltDriver extends BoltDriver
{
    private int|string|null $tickId = null;

    protected function prepare(): ?string
    {
        if (Handshake::defines($this->bolt, 'finish')) {
            $this->host->log('The finish hook will not run: this host never says that the input ends.', LogLevel::Warn);
        }
        return parent::prepare();
    }

    protected function handle(array $request): void
    {
        match ($request['stream'] ?? null) {
            null => null,
            '__heartbeat' => $this->host->send(['command' => 'sync']),
            '__tick' => $this->tick($request['id']),
            default => $this->process($request),
        };
    }

    protected function putEmit(string $stream, array $values, int $count, ?array $anchors, ?int $task): void
    {
        foreach ($count === 1 ? [$values] : array_chunk($values, intdiv(\count($values), $count)) as $row) {
            $this->host->send(ClassicEmit::message($stream, $row, $task, false) + $this->anchoring($anchors));
        }
    }

    protected function emitForTaskIds(string $stream, array $row, ?array $anchors): array
    {
        $this->host->send(ClassicEmit::message($stream, $row, null, true) + $this->anchoring($anchors));
        return $this->host->receiveTaskIds();
    }

    protected function putAck(int|string $id): void
    {
        $this->host->send(['command' => 'ack', 'id' => $id]);
    }

    protected function putFail(int|string $id): void
    {
        $this->host->send(['command' => 'fail', 'id' => $id]);
    }

    protected function putFailure(array $ids, string $traceback): void
    {
        // An error in `prepare` is not reported here, because `run` reports it before the process exits.
        if ($this->results->inputId !== null || $this->tickId !== null) {
            $this->host->reportError($traceback);
        }
        array_map($this->putFail(...), $ids);
    }

    private function tick(int|string $id): void
    {
        $this->tickId = $id;
        $this->call($this->bolt->processTick(...));
        $this->tickId = null;
        $this->putAck($id);
    }

    /** @param array<string, mixed> $request */
    private function process(array $request): void
    {
        $this->begin();
        $this->processAlone(new Tuple($this->inputs($request, $request['tuple'], 1)));
    }

    /**
     * @param list<int|string>|null $anchors
     * @return array{anchors: list<int|string>}
     */
    private function anchoring(?array $anchors): array
    {
        return ['anchors' => $anchors ?? ($this->tickId === null ? [] : [$this->tickId])];
    }
}
