<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** Runs the hooks of one component in answer to the requests of one protocol. */
abstract class Driver
{
    public readonly EmitBuffer $emitBuffer;

    public function __construct(protected readonly HostConnection $host)
    {
        $this->emitBuffer = $host->emitBuffer;
    }

    public function run(): never
    {
        // Storm's protocol has no `prepare` request, so the hook runs here. If it fails, the process exits, because
        // that protocol has no other way to say so.
        if (!$this->host->isBatch && ($error = $this->prepare()) !== null) {
            $this->host->reportError($error);
            $this->host->abort($error);
        }
        while ($this->serve()) {
            continue;
        }
        $this->host->end();
    }

    /** Answers one request. Returns false at the end of the input. */
    public function serve(): bool
    {
        $request = $this->host->receive();
        if ($request !== null) {
            $this->handle($request);
        }
        return $request !== null;
    }

    /**
     * Runs the component's `prepare` hook.
     *
     * @return string|null The traceback or other reason if preparing failed, and otherwise null.
     */
    abstract protected function prepare(): ?string;

    /** @param array<string, mixed> $request */
    abstract protected function handle(array $request): void;

    /** Runs a step that saves or loads state. Returns the reason if the step failed, and otherwise null. */
    protected static function problemOf(\Closure $step): ?string
    {
        try {
            $step();
            return null;
        } catch (\UnexpectedValueException $problem) {
            return $problem->getMessage();
        }
    }
}
