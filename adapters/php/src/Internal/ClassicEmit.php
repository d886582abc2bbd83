<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** Builds the part of an `emit` message on Storm's protocol that is the same for spouts and bolts. */
final class ClassicEmit
{
    /**
     * @param list<mixed> $row
     * @return array<string, mixed>
     */
    public static function message(string $stream, array $row, ?int $task, bool $needTaskIds): array
    {
        return [
            'command' => 'emit',
            'stream' => $stream,
            'tuple' => $row,
            'task' => $task,
            'need_task_ids' => $needTaskIds,
        ];
    }
}
