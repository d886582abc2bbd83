<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Internal\State\StateStore;
use Polybolt\State;

/** Records which windows a bolt's state was made with, so that a resume or reload with other windows is refused. */
final class SavedShape
{
    /** The shape's key in the metadata table. */
    private const SHAPE = 'shape';

    /** @throws \UnexpectedValueException If the saved state was made with another shape. */
    public function __construct(StateStore $store, private readonly State $metadata, private readonly Shape $shape)
    {
        $saved = isset($metadata[self::SHAPE]) ? new Shape(...$metadata[self::SHAPE]) : $this->infer($store);
        if ($saved->fields() !== $shape->fields()) {
            throw new \UnexpectedValueException(
                "The saved state was made with $saved, but the bolt now has $shape. The two cannot be mixed: change"
                    . ' the window back, or run with --fresh to start over.'
            );
        }
    }

    /** Call this whenever a window opens, because a rollback may have removed the record. */
    public function record(): void
    {
        $this->metadata[self::SHAPE] ??= $this->shape->fields();
    }

    /** Older checkpoints have no record. They count as having this shape unless an open window contradicts it. */
    private function infer(StateStore $store): Shape
    {
        $index = $store->table(StoredWindows::INDEX);
        foreach ([StoredWindows::BY_TIME, StoredWindows::BY_COUNT] as $letter) {
            $windows = $store->table($letter);
            foreach ($windows->keys() as $name) {
                [$start, $key] = StoredWindows::parseName($name);
                $length = $windows->savedValue($name)[StoredWindows::END] - $start;
                $kind = $letter === StoredWindows::BY_COUNT ? 'count' : ($index->has($key) ? 'session' : 'time');
                if (!$this->fits($kind, $start, $length)) {
                    return new Shape($kind, $kind === 'session' ? null : $length);
                }
            }
        }
        return $this->shape;
    }

    private function fits(string $kind, int $start, int $length): bool
    {
        return $kind === $this->shape->kind && ($kind === 'session'
            ? $length >= $this->shape->length
            : $length === $this->shape->length && $start % $this->shape->every === 0);
    }
}
