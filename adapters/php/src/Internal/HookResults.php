<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Tuple;

/** What one running hook of a bolt has done, apart from its plain emits, which are in the lane. */
final class Work
{
    /** No tuple has this id. It stands for all the input of `processMany`. */
    public const WHOLE_BATCH = 0;

    /** The id of the hook's input, if it has one. */
    public int|string|null $inputId = null;
    /** The input of `processMany`. */
    public ?Inputs $batch = null;
    /** Whether there is anything below. */
    public bool $pending = false;
    /** @var list<array{string, list<mixed>, int, list<int|string>|null, int|null}> These follow what is in the lane. */
    public array $emits = [];
    /** @var list<array{Tuple, bool}> A tuple, and whether it was acked rather than failed. */
    public array $outcomes = [];
    /** How many of the lane's values, and of `$emits`, came before the last ack. They outlive a throw. */
    public int $ackedValues = 0;
    public int $ackedEmits = 0;

    /** @param \Closure(): void $onSettledTuple Told of each ack, fail or anchor that comes too late. */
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
        // A tuple that has lost all its anchors starts its own tree rather than go untracked.
        return $ids === [] && $anchors !== [] ? null : array_values($ids);
    }

    /** @return array<array{int|string, bool}> By id, the first outcome of each tuple that was not yet settled. */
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
