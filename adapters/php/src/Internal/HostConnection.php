<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Internal\State\StateStore;
use Polybolt\LogLevel;

/** The connection to the host, from the handshake to the exit, in the protocol that was agreed. */
final class HostConnection
{
    public readonly bool $isBatch;
    public readonly Handshake $handshake;
    public readonly Encoder $encoder;
    public readonly Outputs $outputs;
    public readonly EmitBuffer $emitBuffer;
    public readonly StateStore $store;
    public readonly ?Profile $profile;
    /** The time that timers use in place of the wall clock. Only a test harness sets it. */
    public int|float|null $fixedTime = null;

    private Codec $codec;
    /**
     * The requests that arrived while an emit was waiting for its task ids.
     *
     * @var list<array<string, mixed>>
     */
    private array $deferred = [];
    private bool $ending = false;

    public static function open(ComponentHooks $component): self
    {
        if (\is_resource(STDIN) && stream_isatty(STDIN)) {
            self::explainHowToRun();
        }
        // PHP's default memory limit of 128M is meant for web pages, and a single frame may be that large. The limit is
        // therefore removed if it has the default value. Any other limit is kept.
        if (ini_get('memory_limit') === '128M') {
            ini_set('memory_limit', '-1');
        }
        $host = new self(Stdio::claim(), $component);
        if ($host->isBatch) {
            Sigterm::ignore();
        }
        $host->answerHandshake();
        return $host;
    }

    public function __construct(private readonly Channel $channel, private readonly ComponentHooks $component)
    {
        $this->codec = new ClassicCodec();
        // If no handshake arrives and polybolt did not start this process, the process exits with an error. With status
        // 0, a test that loads the script would end here and appear to have passed.
        $hello = $this->read(null) ?? (Stdio::isHosted() ? exit(0) : self::explainHowToRun());
        $this->handshake = $handshake = new Handshake($hello);
        $this->isBatch = $handshake->codec !== null;
        $this->encoder = new Encoder($handshake->codec !== 'msgpack');
        $fields = $handshake->context['stream->outputfields'] ?? null;
        $this->outputs = new Outputs($handshake->componentName(), $fields, $this->encoder);
        $this->outputs->checksAtOnce = !$this->isBatch;
        $this->emitBuffer = new EmitBuffer($this->outputs);
        $this->profile = $handshake->profiles ? new Profile() : null;
        $this->store = new StateStore(fn () => $handshake->durable ? $this->send(['command' => 'state']) : null);
        if (!$this->isBatch && ($handshake->conf['polybolt.state'] ?? true) === false) {
            $this->store->usage->refusal = 'This host cannot save `state`. Keep the data in a database, or set'
                . " polybolt.state to true in the component's config if it may be lost.";
        }
    }

    /** Answers the handshake. */
    public function answerHandshake(): void
    {
        $this->handshake->createPidFile();
        if (!$this->channel->write($this->frame($this->handshake->reply($this->component)))) {
            exit(0);
        }
        if ($this->isBatch) {
            $this->codec = $this->handshake->codec === 'msgpack' ? new MsgpackCodec() : new JsonCodec();
        }
    }

    /** @return array<string, mixed>|null The next request, or null at the end of the input. */
    public function receive(): ?array
    {
        return array_shift($this->deferred) ?? $this->read($this->profile);
    }

    public function hasDeferred(): bool
    {
        return $this->deferred !== [];
    }

    /** @return list<int> */
    public function receiveTaskIds(): array
    {
        while (true) {
            $message = $this->read($this->profile) ?? $this->end();
            if ($this->isBatch ? ($message['command'] ?? null) === 'task_ids' : \array_is_list($message)) {
                return $message['tasks'] ?? $message;
            }
            $this->deferred[] = $message;
        }
    }

    /**
     * Encodes a message as a frame.
     *
     * @param array<string, mixed> $message Keys that hold null are left out.
     */
    public function frame(array $message): string
    {
        $this->profile?->enter('codec');
        $frame = $this->codec->frame(array_filter($message, static fn (mixed $value): bool => $value !== null));
        $this->profile?->enter('user');
        return $frame;
    }

    public function write(string $frames): void
    {
        $this->profile?->enter('waiting');
        if (!$this->channel->write($frames) && !$this->ending) {
            $this->end();
        }
        $this->profile?->enter('user');
    }

    /** @param array<string, mixed> $message */
    public function send(array $message): void
    {
        $this->write($this->frame($message));
    }

    /**
     * Builds the `sync` message that answers a batch request.
     *
     * @return array<string, mixed>
     */
    public function sync(?string $error = null): array
    {
        return [
            'command' => 'sync',
            'error' => self::text($error),
            'stateful' => $this->store->usage->used && !$this->handshake->durable ? true : null,
            'profile' => $this->profile?->seconds(),
        ];
    }

    public function log(string $message, LogLevel $level): void
    {
        $this->send(['command' => 'log', 'msg' => self::text($message), 'level' => $level->value]);
    }

    public function reportError(string $message): void
    {
        $this->send(['command' => 'error', 'msg' => self::text($message)]);
    }

    public function reportMetric(string $name, mixed $value): void
    {
        try {
            $params = $this->encoder->value($value);
        } catch (BadValue $bad) {
            throw new \InvalidArgumentException("Metric \"$name\" holds {$bad->getMessage()}.");
        }
        // Storm crashes on a metric that its Java side has not registered, so metrics can be turned off.
        if ($this->isBatch || ($this->handshake->conf['polybolt.metrics'] ?? true) !== false) {
            $this->send(['command' => 'metrics', 'name' => self::text($name), 'params' => $params]);
        }
    }

    /** Replaces the bytes that are not UTF-8, so that a log message or an error can always be sent. */
    public static function text(?string $message): ?string
    {
        return $message === null ? null : json_decode(json_encode($message, JSON_INVALID_UTF8_SUBSTITUTE));
    }

    public function abort(string $reason): never
    {
        $this->channel->abort($reason);
    }

    /** Runs the component's `close` hook. */
    public function close(): void
    {
        $this->ending = true;
        $this->emitBuffer->setOpen(false);
        $this->outputs->close();
        try {
            $this->component->close();
        } catch (\Throwable $error) {
            $this->abort(Traceback::of($error));
        }
    }

    public function end(): never
    {
        $this->close();
        exit(0);
    }

    /** @return array<array-key, mixed>|null */
    private function read(?Profile $profile): ?array
    {
        try {
            $profile?->enter('waiting');
            $frame = $this->codec->read($this->channel);
            $profile?->enter('codec');
            return $frame === null ? null : $this->codec->decode($frame);
        } catch (\JsonException | \UnexpectedValueException $error) {
            $this->abort("polybolt: cannot read the host's message: {$error->getMessage()}");
        } finally {
            $profile?->enter('user');
        }
    }

    private static function explainHowToRun(): never
    {
        fwrite(STDERR, "This is a polybolt component. Name it in a topology file, then: polybolt run FILE\n");
        fwrite(STDERR, "To load it, as in a test, guard its run(): if (get_included_files()[0] === __FILE__)\n");
        exit(2);
    }
}
