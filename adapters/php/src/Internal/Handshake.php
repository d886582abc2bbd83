<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** Reads the first frame from the host, and builds the answer to it. */
final class Handshake
{
    private const VERSION = 1;

    /** @var array<string, mixed> */
    public readonly array $conf;
    /** @var array<string, mixed> */
    public readonly array $context;
    /** The batch codec that both the host and this process have. It is null if they must use Storm's protocol. */
    public readonly ?string $codec;
    /** Whether the host saves state. */
    public readonly bool $durable;
    /** Whether the host and this adapter have agreed on the protocol feature `event-time`. */
    public readonly bool $eventTime;
    /** The IANA name of the zone in which a time with no zone is read. */
    public readonly string $timezone;
    public readonly int $concurrency;
    public readonly bool $profiles;

    private readonly ?string $pidDir;

    /** @param array<string, mixed> $message */
    public function __construct(array $message)
    {
        $message = Decoder::settings($message);
        $this->conf = $message['conf'] ?? [];
        $this->context = $message['context'] ?? [];
        $this->pidDir = $message['pidDir'] ?? null;

        $offer = $message['polybolt'] ?? [];
        $ours = \extension_loaded('msgpack') ? ['msgpack', 'json'] : ['json'];
        $shared = array_values(array_intersect($offer['codecs'] ?? [], $ours));
        $this->codec = \in_array(self::VERSION, $offer['versions'] ?? [], true) ? $shared[0] ?? null : null;
        $offer = $this->codec === null ? [] : $offer;
        $this->durable = \in_array('state', $offer['features'] ?? [], true);
        $this->eventTime = $this->durable && \in_array('event-time', $offer['features'], true);
        $this->timezone = $offer['timezone'] ?? 'UTC';
        $this->concurrency = $offer['concurrency'] ?? 1;
        $this->profiles = $offer['profile'] ?? false;
    }

    /** Returns whether the component's own class defines the method `$hook`, instead of inheriting the adapter's. */
    public static function defines(ComponentHooks $component, string $hook): bool
    {
        return \dirname((new \ReflectionMethod($component, $hook))->getFileName()) !== \dirname(__DIR__);
    }

    public function componentName(): string
    {
        $context = $this->context;
        return (string) ($context['componentid'] ?? $context['task->component'][$context['taskid'] ?? 0] ?? '');
    }

    public function createPidFile(): void
    {
        if ($this->pidDir !== null) {
            touch($this->pidDir . '/' . getmypid());
        }
    }

    /** @return array<string, mixed> */
    public function reply(ComponentHooks $component): array
    {
        if ($this->codec === null) {
            return ['pid' => getmypid()];
        }
        $isBolt = $component instanceof BoltHooks;
        $overlaps = $isBolt && $this->concurrency > 1;
        $hooks = !$isBolt ? [] : [
            'flush' => self::defines($component, 'flush') || $overlaps,
            'finish' => self::defines($component, 'finish') || self::defines($component, 'eventTime')
                || $component instanceof WindowHooks,
        ];
        $features = [
            'state' => $this->durable,
            'event-time' => $this->eventTime,
            'concurrency' => $overlaps,
            'process_many' => $isBolt && self::defines($component, 'processMany'),
        ];
        return [
            'pid' => getmypid(),
            'polybolt' => [
                'version' => self::VERSION,
                'codec' => $this->codec,
                'role' => $isBolt ? 'bolt' : 'spout',
                'hooks' => array_keys(array_filter($hooks)),
                'features' => array_keys(array_filter($features)),
                'escape' => Decoder::ESCAPES,
            ],
        ];
    }
}
