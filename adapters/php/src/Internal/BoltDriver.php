<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Batch;
use Polybolt\LogLevel;
use Polybolt\Tuple;

/**
 * Runs a bolt's hooks under either protocol. What a hook emits, acks and fails is held until the hook returns, so that
 * it can be dropped if the hook throws.
 */
abstract class BoltDriver extends Driver
{
    protected BoltSettings $settings;
    protected HookResults $results;
    protected readonly bool $takesBatches;
    private bool $warned = false;

    /** @param \Closure(): BoltSettings $readSettings */
    public function __construct(
        HostConnection $host,
        protected readonly BoltHooks $bolt,
        private readonly \Closure $readSettings,
        public readonly LazyTimerService $timers,
    ) {
        parent::__construct($host);
        $this->results = $this->newResults();
        $this->settings = $readSettings();
        $this->takesBatches = Handshake::defines($bolt, 'processMany');
    }

    /**
     * @param array<array-key, mixed> $values
     * @param array<Tuple>|null $anchors
     * @return list<int>|null
     */
    public function emit(array $values, string $stream, ?array $anchors, ?int $directTask, bool $needTaskIds): ?array
    {
        $row = $this->host->outputs->row($stream, $values);
        $ids = $this->results->anchorIds($anchors, $this->settings->autoAnchor);
        if ($needTaskIds && $directTask === null) {
            $this->releaseEmits();
            return $this->emitForTaskIds($stream, $row, $ids);
        }
        $this->hold($stream, $row, 1, $ids, $directTask);
        return $needTaskIds ? [$directTask] : null;
    }

    /** @param array<array-key, mixed> $columns */
    public function emitColumns(array $columns, string $stream): void
    {
        $rows = $this->host->outputs->rows($stream, $columns);
        if ($rows !== []) {
            $anchors = $this->results->anchorIds(null, $this->settings->autoAnchor);
            $this->hold($stream, $rows, \count($columns[0]), $anchors, null);
        }
    }

    public function settle(Tuple $tup, bool $acked): void
    {
        $results = $this->results;
        $results->outcomes[] = [$tup, $acked];
        $results->pending = true;
        if ($acked) {
            $results->ackedValues = $this->emitBuffer->unsealed();
            $results->ackedEmits = \count($results->emits);
        }
    }

    /**
     * Sends tuples to the host, or queues them to be sent.
     *
     * @param list<mixed> $values `$count` rows.
     * @param list<int|string>|null $anchors Null if there is no input to anchor to.
     */
    abstract protected function putEmit(string $stream, array $values, int $count, ?array $anchors, ?int $task): void;

    /**
     * @param list<mixed> $row
     * @param list<int|string>|null $anchors
     * @return list<int>
     */
    abstract protected function emitForTaskIds(string $stream, array $row, ?array $anchors): array;

    abstract protected function putAck(int|string $id): void;

    abstract protected function putFail(int|string $id): void;

    /**
     * Tells the host that a hook threw.
     *
     * @param list<int|string> $ids The tuples that fail with it, if any.
     */
    abstract protected function putFailure(array $ids, string $traceback): void;

    protected function prepare(): ?string
    {
        $handshake = $this->host->handshake;
        $error = $this->problemWithHooks() ?? $this->call(function () use ($handshake): void {
            $this->timers->beforePrepare();
            $this->bolt->prepare($handshake->conf, $handshake->context);
            $this->timers->afterPrepare(($this->readSettings)()->lateness);
        });
        $this->host->store->notePrepared();
        return $error;
    }

    /** Returns the reason why this bolt cannot run under this host, or null if it can. */
    protected function problemWithHooks(): ?string
    {
        $takesTuples = Handshake::defines($this->bolt, 'process') || $this->bolt instanceof WindowHooks;
        return $takesTuples === $this->takesBatches
            ? get_debug_type($this->bolt) . ' must define one of process and processMany, and not both.'
            : $this->timers->problem();
    }

    /** Runs a hook that has no input tuple. Returns its traceback if it threw, and otherwise null. */
    protected function call(\Closure $hook): ?string
    {
        $this->begin();
        try {
            $hook();
        } catch (\Throwable $thrown) {
            return $this->abandon($thrown);
        }
        $this->commit();
        return null;
    }

    protected function begin(): void
    {
        $this->settings = ($this->readSettings)();
        $this->results->inputId = $this->results->batch = null;
        $this->openEmitBuffer();
    }

    /**
     * Runs the bolt on one tuple, and acks or fails the tuple as the bolt's settings say. This is slower for each tuple
     * than the loop in `BatchBoltDriver::processEach`.
     */
    protected function processAlone(Tuple $tup): void
    {
        $this->results->inputId = $tup->id;
        try {
            if (isset($tup->inputs->refusals[$tup->index])) {
                throw $tup->inputs->refusals[$tup->index];
            }
            $this->takesBatches ? $this->bolt->processMany(new Batch($tup->inputs)) : $this->bolt->process($tup);
        } catch (\Throwable $thrown) {
            $this->abandon($thrown, [$tup]);
            return;
        }
        if (!isset($this->commit()[$tup->id]) && $this->settings->autoAck) {
            $this->putAck($tup->id);
        }
    }

    /**
     * Passes on the emits, acks and fails of a hook that has returned, so that they are sent.
     *
     * @return array<array{int|string, bool}> By id, the tuples that it settled.
     */
    protected function commit(): array
    {
        $this->releaseEmits();
        $outcomes = $this->results->takeOutcomes();
        foreach ($outcomes as [$id, $acked]) {
            $acked ? $this->putAck($id) : $this->putFail($id);
        }
        return $outcomes;
    }

    /**
     * Drops the emits of a hook that threw, and returns the traceback. If `$autoFail` is on, the unsettled `$inputs`
     * fail. The hook's acks are kept, and so are the emits that it made before its last ack.
     *
     * @param iterable<Tuple> $inputs
     */
    protected function abandon(\Throwable $thrown, iterable $inputs = []): string
    {
        $traceback = $thrown instanceof BadValue ? $thrown->getMessage() : Traceback::of($thrown);
        $this->emitBuffer->keep($this->results->ackedValues);
        array_splice($this->results->emits, $this->results->ackedEmits);
        $this->releaseEmits();
        $outcomes = $this->results->takeOutcomes();
        foreach ($this->settings->autoFail ? $inputs : [] as $input) {
            $outcomes[$input->id] ??= [$input->id, false];
            $input->inputs->settled[$input->index] = true;
        }
        $failed = [];
        foreach ($outcomes as [$id, $acked]) {
            $acked ? $this->putAck($id) : $failed[] = $id;
        }
        $this->putFailure($failed, $traceback);
        return $traceback;
    }

    protected function newResults(): HookResults
    {
        return new HookResults($this->warnOfSettledTuple(...));
    }

    protected function openEmitBuffer(): void
    {
        $this->emitBuffer->setOpen($this->settings->autoAnchor);
    }

    /**
     * @param array<string, mixed> $request
     * @param list<mixed> $values
     */
    protected function inputs(array $request, array $values, int $count): Inputs
    {
        ['id' => $id, 'comp' => $component, 'stream' => $stream, 'task' => $task] = $request;
        $fields = $this->host->handshake->context['source->stream->fields'][$component][$stream] ?? [];
        $inputs = new Inputs($values, $count, $id, $component, $stream, $task, $fields, $this->settings->autoAck);
        if ($request['escaped'] ?? true) {
            $inputs->decodeEscapes();
        }
        return $inputs;
    }

    /**
     * @param list<mixed> $values
     * @param list<int|string>|null $anchors
     */
    private function hold(string $stream, array $values, int $count, ?array $anchors, ?int $task): void
    {
        $this->results->emits[] = [$stream, $values, $count, $anchors, $task];
        $this->results->pending = true;
        if ($stream === 'default') {
            $this->emitBuffer->setOpen(false); // A later plain emit must not overtake this one.
        }
    }

    /**
     * Logs a warning the first time that the bolt acks, fails or anchors to a tuple that is already settled. The
     * adapter ignores that ack, fail or anchor, because it would crash Storm.
     */
    private function warnOfSettledTuple(): void
    {
        if (!$this->warned) {
            $this->warned = true;
            $this->host->log(
                'Ignored an ack, fail or anchor of a tuple that was already acked or failed. Settle each tuple once,'
                    . ' after its emits; to hold tuples, set $autoAck to false.',
                LogLevel::Warn,
            );
        }
    }

    private function releaseEmits(): void
    {
        $results = $this->results;
        if ($this->emitBuffer->unsealed() > 0) {
            $values = $this->emitBuffer->take();
            $count = intdiv(\count($values), $this->emitBuffer->defaultWidth);
            $this->putEmit('default', $values, $count, $results->anchorIds(null, true), null);
        }
        foreach ($results->emits as $emit) {
            $this->putEmit(...$emit);
        }
        $results->emits = [];
        $results->ackedValues = $results->ackedEmits = 0;
        $this->openEmitBuffer();
    }
}
