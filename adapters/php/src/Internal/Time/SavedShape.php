<?php

declare(strict_types=1);

namespace Polybolt\Internal\Time;

use Polybolt\Internal\State\StateStore;
use Polybolt\State;

/**
 * Records the kind and size of the windows that a bolt's state was made with. A resume or reload with a different kind
 * or size is refused.
 */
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

    /**
     * Saves the kind and size of the windows in the state, if they are not there yet. Call this whenever a window
     * opens, because a rollback may have removed them.
     */
    public function record(): void
    {
        $this->metadata[self::SHAPE] ??= $this->shape->fields();
    }

    /**
     * Works out the window shape (kind and size) of saved state that does not record one, as in older checkpoints.
     * Returns the bolt's current shape, unless a saved open window does not fit it. Then it returns that window's
     * shape.
     */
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
