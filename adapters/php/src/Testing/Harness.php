<?php

declare(strict_types=1);

namespace Polybolt\Testing;

use Polybolt\Component;
use Polybolt\Internal\ClassicCodec;
use Polybolt\Internal\Decoder;
use Polybolt\Internal\Driver;
use Polybolt\Internal\Encoder;
use Polybolt\Internal\HostConnection;
use Polybolt\Internal\IdRanges;
use Polybolt\Internal\LoopbackChannel;
use Polybolt\LogLevel;
use Polybolt\State;

/** Acts as the host for a component in the same process. It uses the same driver as a real run. */
abstract class Harness
{
    /** The id of the receiving task that an emit with `needTaskIds` returns in a test. */
    public const RECEIVING_TASK = 2;

    public readonly State $state;
    /** @var list<Emit> */
    public array $emits = [];
    /** @var list<array{LogLevel, string}> */
    public array $logs = [];
    /**
     * The errors that were passed to `reportError`.
     *
     * @var list<string>
     */
    public array $errors = [];
    /** @var list<array{string, mixed}> */
    public array $metrics = [];

    protected readonly HostConnection $host;
    /** @var array<string, mixed> The answer to the latest request. */
    protected array $sync = [];

    private readonly LoopbackChannel $channel;
    private readonly Driver $driver;
    /** @var array<string, string|null> */
    private array $stored;

    /**
     * @param list<string>|array<string, list<string>> $outputs
     * @param array<string, mixed> $conf
     * @param array<string, array<string, list<string>>> $sources
     */
    protected function __construct(
        Component $component,
        array $outputs,
        array $conf,
        array $sources,
        ?self $resume,
        string $timezone = 'UTC',
    ) {
        $this->channel = new LoopbackChannel($this->record(...));
        $this->channel->offer([
            'conf' => self::encoded($conf),
            'context' => [
                'taskid' => 1,
                'componentid' => strstr($component::class . "\0", "\0", true),
                'stream->outputfields' => self::byStream($outputs),
                'source->stream->fields' => $sources,
            ],
            'polybolt' => [
                'versions' => [1],
                'codecs' => ['json'],
                'features' => ['state', 'event-time'],
                'timezone' => $timezone,
            ],
        ], new ClassicCodec());
        $this->host = new HostConnection($this->channel, $component);
        $this->host->outputs->checksAtOnce = true;
        $this->host->answerHandshake();
        $this->driver = $component->connect($this->host);
        $this->state = $this->host->store->state;

        $this->stored = $resume->stored ?? [];
        $entries = array_merge(...array_map(null, array_keys($this->stored), $this->stored));
        $this->askOrThrow('restore', ['entries' => $entries]);
    }

    /** @return list<list<mixed>> The values of each tuple so far on that stream. */
    public function emitted(string $stream = 'default'): array
    {
        return array_column(array_filter($this->emits, static fn (Emit $emit) => $emit->stream === $stream), 'values');
    }

    /** @throws HookError */
    public function close(): void
    {
        $this->host->close();
    }

    /**
     * @param list<string>|array<string, list<string>> $fields
     * @return array<string, list<string>>
     */
    protected static function byStream(array $fields): array
    {
        return $fields !== [] && \array_is_list($fields) ? ['default' => $fields] : $fields;
    }

    protected static function encoded(mixed $value): mixed
    {
        return (new Encoder(false))->value($value);
    }

    /**
     * Sends the component a request, and lets it answer.
     *
     * @param array<string, mixed> $keys
     * @return string|null The error in the answer.
     */
    protected function ask(string $command, array $keys = []): ?string
    {
        $this->channel->offer(['command' => $command] + $keys);
        $this->driver->serve();
        return $this->sync['error'] ?? null;
    }

    /** @param array<string, mixed> $keys */
    protected function askOrThrow(string $command, array $keys = []): void
    {
        if (($error = $this->ask($command, $keys)) !== null) {
            throw new HookError($error);
        }
    }

    /** @param array<string, mixed> $message */
    protected function record(array $message): void
    {
        match ($message['command'] ?? null) {
            'sync' => $this->sync = $message,
            'emit' => $this->recordEmit($message),
            'state' => $this->store($message['entries'] ?? []),
            'log' => $this->logs[] = [LogLevel::from($message['level']), $message['msg']],
            'error' => $this->errors[] = $message['msg'],
            'metrics' => $this->metrics[] = [$message['name'], Decoder::exact($message['params'] ?? null)],
            default => null,
        };
    }

    /** @param list<string|null> $entries */
    private function store(array $entries): void
    {
        foreach (array_chunk($entries, 2) as [$key, $value]) {
            $this->stored[$key] = $value;
        }
    }

    /** @param array<string, mixed> $message */
    private function recordEmit(array $message): void
    {
        $width = intdiv(\count($message['values']), $message['count']);
        $values = array_map(Decoder::exact(...), $message['values']);
        $replay = $message['replay'] ?? null;
        $index = 0;
        foreach ($message['anchors'] ?? [$replay === 'none' ? [] : null] as $run => $anchor) {
            $anchors = \is_int($anchor) ? [$anchor] : ($anchor === null ? null : [...IdRanges::each($anchor)]);
            $count = isset($message['anchors']) ? $message['counts'][$run] ?? 1 : $message['count'];
            for ($end = $index + $count; $index < $end; $index++) {
                $this->emits[] = new Emit(
                    \array_slice($values, $index * $width, $width),
                    $message['stream'],
                    $anchors,
                    $message['task'] ?? null,
                    isset($message['id']) ? $message['id'] + $index : null,
                    $replay === 'spout',
                );
            }
        }
        if ($message['need_task_ids'] ?? false) {
            $this->channel->offer(['command' => 'task_ids', 'tasks' => [self::RECEIVING_TASK]]);
        }
    }
}
