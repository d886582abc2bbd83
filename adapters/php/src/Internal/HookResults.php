<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Tuple;

/**
 * Holds the emits, acks and fails that one running hook of a bolt has made. Plain emits are not here, but in the
 * EmitBuffer.
 */
final class HookResults
{
    /** This id stands for all the inputs of a `processMany` call. No tuple has it. */
    public const WHOLE_BATCH = 0;

    /** The id of the hook's input, if it has one. */
    public int|string|null $inputId = null;
    /** The input of `processMany`. */
    public ?Inputs $batch = null;
    /** Whether `$emits` or `$outcomes` has anything in it. */
    public bool $pending = false;
    /**
     * The emits that have options. They are sent after those in the EmitBuffer.
     *
     * @var list<array{string, list<mixed>, int, list<int|string>|null, int|null}>
     */
    public array $emits = [];
    /** @var list<array{Tuple, bool}> A tuple, and whether it was acked rather than failed. */
    public array $outcomes = [];
    /**
     * How many of the EmitBuffer's values, and how many of `$emits`, came before the hook's last ack. These are kept
     * even if the hook then throws.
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
     * Removes the acks and fails. Returns, by id, the first one for each tuple that was not yet settled.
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

    /** Whether the host still waits for that tuple's outcome. */
    private function holds(Tuple $tup): bool
    {
        $inputs = $tup->inputs;
        return $inputs->autoAck
            ? $tup->id === $this->inputId || $inputs === $this->batch
            : !isset($inputs->settled[$tup->index]);
    }
}
