<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Tuple;

/**
 * Holds the emits, acks and fails that one running hook of a bolt has made. Emits on the default stream with no options
 * are normally held in the EmitBuffer instead.
 */
final class HookResults
{
    /** This id stands for all the inputs of a `processMany` call. No tuple has it. */
    public const WHOLE_BATCH = 0;

    /** The id of the running hook's input tuple, or null if the hook has no input. */
    public int|string|null $inputId = null;
    /** The input of `processMany`. */
    public ?Inputs $batch = null;
    /** Whether `$emits` or `$outcomes` has anything in it. */
    public bool $pending = false;
    /**
     * The emits that did not go into the EmitBuffer, such as those with options. They are sent after the buffer's.
     *
     * @var list<array{string, list<mixed>, int, list<int|string>|null, int|null}>
     */
    public array $emits = [];
    /** @var list<array{Tuple, bool}> A tuple, and whether it was acked rather than failed. */
    public array $outcomes = [];
    /**
     * At the time of the hook's last ack, how many values it had added to the EmitBuffer, and how many entries to
     * `$emits`. The emits made before that ack are kept even if the hook then throws.
     */
    public int $ackedValues = 0;
    public int $ackedEmits = 0;

    /**
     * `$onSettledTuple` is called for each ack, fail or anchor of a tuple that is already settled.
     *
     * @param \Closure(): void $onSettledTuple
     */
    public function __construct(private readonly \Closure $onSettledTuple)
    {
    }

    /**
     * @param array<Tuple>|null $anchors
     * @return list<int|string>|null
     */
    public function anchorIds(?array $anchors, bool $autoAnchor): ?array
    {
        if ($anchors === null) {
            return $this->inputId === null ? null : ($autoAnchor ? [$this->inputId] : []);
        }
        $ids = [];
        foreach ($anchors as $anchor) {
            if ($this->holds($anchor)) {
                $id = $anchor->id;
                $ids[$id] = $id;
            } else {
                ($this->onSettledTuple)();
            }
        }
        // If all the anchors are already settled, the tuple becomes a root, so that the host still tracks it.
        return $ids === [] && $anchors !== [] ? null : array_values($ids);
    }

    /**
     * Removes the recorded acks and fails, and returns them by tuple id as `[id, whether it was acked]`. Only the first
     * ack or fail of a tuple that was not yet settled is returned.
     *
     * @return array<array{int|string, bool}>
     */
    public function takeOutcomes(): array
    {
        $outcomes = [];
        foreach ($this->outcomes as [$tup, $acked]) {
            $id = $tup->id;
            if ($this->holds($tup) && !isset($outcomes[$id])) {
                $outcomes[$id] = [$id, $acked];
                $tup->inputs->settled[$tup->index] = true;
            } else {
                ($this->onSettledTuple)();
            }
        }
        $this->outcomes = [];
        $this->pending = false;
        return $outcomes;
    }

    /** Returns whether the host still waits for an ack or fail of `$tup`. */
    private function holds(Tuple $tup): bool
    {
        $inputs = $tup->inputs;
        return $inputs->autoAck
            ? $tup->id === $this->inputId || $inputs === $this->batch
            : !isset($inputs->settled[$tup->index]);
    }
}
