<?php

declare(strict_types=1);

namespace Polybolt\Internal\State;

use Polybolt\State;

/**
 * Holds all that a task saves: the component's state, and the adapter's own tables. The stored keys of each adapter
 * table begin with `#` and a letter.
 */
final class StateStore
{
    private const MESSAGE_BYTES = 2 << 20;

    public readonly State $state;
    public readonly StateUsage $usage;

    /**
     * The tables, each under the prefix of its stored keys.
     *
     * @var array<string, State>
     */
    private array $tables = [];
    private bool $afterPrepare = false;

    public function __construct(\Closure $onFirstUse)
    {
        $this->usage = new StateUsage($onFirstUse);
        $this->state = $this->tables[''] = new State($this->usage);
    }

    public function table(string $letter): State
    {
        return $this->tables["#$letter"] ??= new State($this->usage);
    }

    public function notePrepared(): void
    {
        $this->afterPrepare = $this->usage->used;
    }

    /**
     * Records the contents of all tables as saved, and collects what has changed since the last checkpoint.
     *
     * @return list<array<string, mixed>> The `state` messages that carry the changes; at least one.
     * @throws \UnexpectedValueException
     */
    public function checkpoint(): array
    {
        $parts = [];
        $entries = [];
        $bytes = 0;
        foreach ($this->tables as $prefix => $table) {
            $changes = $table->checkpoint($prefix, $this->afterPrepare);
            for ($at = 0, $end = \count($changes); $at < $end; $at += 2) {
                $size = \strlen($changes[$at]) + \strlen($changes[$at + 1] ?? '');
                if (($bytes += $size) > self::MESSAGE_BYTES && $entries !== []) {
                    $parts[] = ['command' => 'state', 'entries' => $entries, 'more' => true];
                    [$entries, $bytes] = [[], $size];
                }
                $entries[] = $changes[$at];
                $entries[] = $changes[$at + 1];
            }
        }
        $this->afterPrepare = false;
        return [...$parts, ['command' => 'state', 'entries' => $entries]];
    }

    /**
     * Undoes the changes since the last checkpoint, and applies `$entries`, in which stored keys and values alternate.
     *
     * @param list<string|null> $entries
     * @return array<string, list<array-key>> By each table's letter, the slots that may have changed.
     * @throws \UnexpectedValueException
     */
    public function restore(array $entries): array
    {
        $byPrefix = [];
        for ($at = 0, $end = \count($entries); $at < $end; $at += 2) {
            $prefix = str_starts_with($entries[$at], '#') ? substr($entries[$at], 0, 2) : '';
            $this->tables[$prefix] ??= new State($this->usage);
            $byPrefix[$prefix][Key::textToSlot(substr($entries[$at], \strlen($prefix)))] = $entries[$at + 1];
        }
        $changed = [];
        foreach ($this->tables as $prefix => $table) {
            $changed[substr($prefix, 1)] = $table->restore($byPrefix[$prefix] ?? []);
        }
        return $changed;
    }
}
