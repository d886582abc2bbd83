<?php

declare(strict_types=1);

namespace Polybolt\Internal\State;

/**
 * A map whose cost to save or roll back depends only on the number of keys that were used.
 *
 * A slot is the form of a key that indexes this class's arrays. Saved values are kept as text. Using a key decodes its
 * value, which is then called live. A value stays live until the next checkpoint, or for as long as the component holds
 * a reference to it or to an object in it.
 */
abstract class Table
{
    /**
     * The decoded values that are in use, by slot (the array index that `Key` makes from a state key). PHP turns a slot
     * such as "7" into an integer, and `Key` turns it back.
     *
     * @var array<array-key, mixed>
     */
    protected array $live = [];

    /**
     * The values of each table at its last checkpoint. They are in a static variable, because PHP's cycle collector
     * would walk through all of them on every run if they were in an instance property.
     *
     * @var array<int, array<array-key, string>>
     */
    private static array $saved = [];

    private readonly int $id;
    /**
     * The keys that are in the last checkpoint and have been removed since, by their array index (slot).
     *
     * @var array<array-key, true>
     */
    private array $removed = [];
    /**
     * The keys, by array index (slot), that were read while they were missing, as `$state[$key]++` does before it
     * writes. Each counts as an entry of the table only once its value is not null.
     *
     * @var array<array-key, true>
     */
    private array $reserved = [];
    /**
     * For each decoded value that the component may still refer to, its saved contents. A rollback puts them back.
     *
     * @var array<array-key, Snapshot>
     */
    private array $snapshots = [];
    /**
     * The keys, by array index (slot), whose values stay decoded after every checkpoint. Each value has an object
     * inside another object, and the adapter cannot detect whether the component still refers to the inner one.
     *
     * @var array<array-key, true>
     */
    private array $pinned = [];
    private int $size = 0;

    /** @internal */
    public function __construct(private readonly StateUsage $usage)
    {
        $this->id = spl_object_id($this);
        self::$saved[$this->id] = [];
    }

    public function __destruct()
    {
        self::$saved[$this->id] = [];
    }

    /** A table cannot be cloned, because the clone would share its saved values. */
    private function __clone()
    {
    }

    public function count(): int
    {
        $this->usage->record();
        $this->settleReserved();
        return $this->size - \count($this->reserved);
    }

    /**
     * Records the current values as saved. Returns the changes as a flat list of stored keys, each followed by its
     * value, or by null if the key was removed. Each key begins with `$prefix`.
     *
     * @internal
     * @param bool $afterPrepare Whether `prepare` used the live values. It often keeps references to them.
     * @return list<string|null> The entries that changed, which are now the saved ones.
     */
    public function checkpoint(string $prefix, bool $afterPrepare): array
    {
        $this->settleReserved();
        $this->snapshots = $entries = [];
        foreach ($this->removed as $slot => $_) {
            if (!\array_key_exists($slot, $this->live) || isset($this->reserved[$slot])) {
                array_push($entries, $prefix . Key::slotToText($slot), null);
                unset(self::$saved[$this->id][$slot], $this->pinned[$slot]);
            }
        }
        $this->removed = [];
        foreach (array_diff_key($this->live, $this->reserved) as $slot => $value) {
            $text = \is_scalar($value) ? Value::encode($value) : $this->encode($slot, $afterPrepare);
            if ($text !== (self::$saved[$this->id][$slot] ?? null)) {
                $entries[] = $prefix . Key::slotToText($slot);
                $entries[] = self::$saved[$this->id][$slot] = $text;
            }
        }
        unset($value);
        $this->release();
        return $entries;
    }

    /**
     * Undoes the changes since the last checkpoint, and applies `$entries`.
     *
     * @internal
     * @param array<array-key, string|null> $entries By slot, what to take as saved once the changes are undone.
     * @return list<array-key> The slots that may have changed.
     */
    public function restore(array $entries): array
    {
        $slots = array_keys($this->live + $this->removed + $entries);
        foreach ($entries as $slot => $text) {
            if ($text === null) {
                unset(self::$saved[$this->id][$slot]);
            } else {
                self::$saved[$this->id][$slot] = $text;
            }
        }
        foreach (array_keys($this->live + $this->snapshots) as $slot) {
            $this->revert($slot);
        }
        $this->snapshots = $this->removed = [];
        $this->release();
        return $slots;
    }

    /**
     * Returns a copy of the slot's value at the last checkpoint, or null if it had none. This does not count as a use
     * of state.
     *
     * @internal
     */
    public function savedValue(int|string $slot): mixed
    {
        return isset(self::$saved[$this->id][$slot]) ? Value::decode(self::$saved[$this->id][$slot]) : null;
    }

    /**
     * Returns a copy of the value in `$slot`, which must exist. The table keeps no decoded value because of this call,
     * so the next checkpoint has no more work to do.
     *
     * @internal
     */
    public function copyOf(string $slot): mixed
    {
        return \array_key_exists($slot, $this->live)
            ? Value::copy($this->live[$slot])
            : Value::decode(self::$saved[$this->id][$slot]);
    }

    /**
     * Decodes the slot's saved value into `$live`, unless it is there already. Returns whether the table has the slot.
     */
    protected function load(int|string $slot): bool
    {
        if (\array_key_exists($slot, $this->live)) {
            return $this->live[$slot] !== null || !isset($this->reserved[$slot]);
        }
        $this->usage->record();
        if (!$this->isSaved($slot)) {
            return false;
        }
        $text = self::$saved[$this->id][$slot];
        $this->live[$slot] = Value::decode($text);
        if ($text[0] === 'b' || str_contains($text, 'O:')) {
            $this->snapshots[$slot] = new Snapshot($this->live[$slot]);
        }
        return true;
    }

    protected function reserve(string $slot): void
    {
        $this->put($slot, null);
        $this->reserved[$slot] = true;
    }

    protected function put(string $slot, mixed $value): void
    {
        $this->usage->record();
        if (!\array_key_exists($slot, $this->live) && !$this->isSaved($slot)) {
            ++$this->size;
        }
        $this->live[$slot] = $value;
        unset($this->reserved[$slot]);
    }

    protected function remove(int|string $slot): void
    {
        $this->usage->record();
        if (\array_key_exists($slot, $this->live) || $this->isSaved($slot)) {
            --$this->size;
            unset($this->live[$slot], $this->reserved[$slot]);
            if (isset(self::$saved[$this->id][$slot])) {
                $this->removed[$slot] = true;
            }
        }
    }

    /** @return list<array-key> */
    protected function slots(): array
    {
        $this->usage->record();
        $this->settleReserved();
        $present = array_diff_key(self::$saved[$this->id], $this->removed);
        return array_keys(array_diff_key($present + $this->live, $this->reserved));
    }

    private function isSaved(int|string $slot): bool
    {
        return isset(self::$saved[$this->id][$slot]) && !isset($this->removed[$slot]);
    }

    private function settleReserved(): void
    {
        foreach ($this->reserved as $slot => $_) {
            if ($this->live[$slot] !== null) {
                unset($this->reserved[$slot]);
            } elseif (!HeldValues::isShared($this->live, $slot)) {
                $this->remove($slot);
            }
        }
    }

    private function encode(int|string $slot, bool $afterPrepare): string
    {
        try {
            $text = Value::encode($value = $this->live[$slot]);
            if ((new Snapshot($value))->hasInnerObjects && $afterPrepare) {
                $this->pinned[$slot] = true;
            }
            return $text;
        } catch (\Throwable $error) {
            $key = substr(Key::slotToText($slot), 1);
            throw new \UnexpectedValueException(
                "The state under the key \"$key\" cannot be saved: {$error->getMessage()}. Keep such a value in a"
                    . ' property, and in state only what serialize() can write.'
            );
        }
    }

    /**
     * Resets the slot to its saved value. Where possible it reuses the same PHP references and objects, because the
     * component may still refer to them.
     */
    private function revert(int|string $slot): void
    {
        $text = self::$saved[$this->id][$slot] ?? null;
        if (isset($this->snapshots[$slot])) {
            $this->live[$slot] = &$this->snapshots[$slot]->restore();
            if (Value::encode($this->live[$slot]) === $text) {
                return;
            }
        }
        $this->live[$slot] = $this->savedValue($slot);
    }

    /**
     * Drops the decoded values to which the component has no reference. Call it only when every decoded value is equal
     * to its saved text.
     */
    private function release(): void
    {
        HeldValues::keepHeld($this->live, $this->pinned, $this->savedValue(...));
        $this->reserved = array_fill_keys(array_keys(array_diff_key($this->live, self::$saved[$this->id])), true);
        $this->size = \count(self::$saved[$this->id]) + \count($this->reserved);
        foreach (array_keys($this->live) as $slot) {
            $this->snapshots[$slot] = new Snapshot($this->live[$slot]);
        }
    }
}
