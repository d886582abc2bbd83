<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Tuple;

/**
 * Runs many `process` calls of a bolt at once, each in its own fiber. While one call waits through `Polybolt\Wait`, the
 * other calls run.
 */
final class ConcurrentBoltDriver extends BatchBoltDriver
{
    private Fibers $fibers;

    public function serve(): bool
    {
        while ($this->running() > 0 && !$this->host->hasDeferred() && !$this->advance(Stdio::claim()->input)) {
            continue;
        }
        if (parent::serve()) {
            return true;
        }
        $this->waitUntilRunning(0);
        return false;
    }

    protected function handle(array $request): void
    {
        if (!\in_array($request['command'] ?? null, ['tuples', 'heartbeat'], true)) {
            $this->waitUntilRunning(0);
        }
        parent::handle($request);
    }

    protected function prepare(): ?string
    {
        $this->fibers = new Fibers($this->host->profile);
        $this->host->store->usage->refusal = self::refusal('state or timers');
        $error = parent::prepare();
        $this->begin();
        return $error ?? ($this->settings->autoAck ? null : self::refusal('$autoAck = false'));
    }

    protected function problemWithHooks(): ?string
    {
        $feature = $this->takesBatches ? 'processMany' : $this->timers->feature();
        return $feature === null ? parent::problemWithHooks() : self::refusal($feature);
    }

    protected function openEmitBuffer(): void
    {
        $this->emitBuffer->setOpen(false); // The buffer cannot tell which call made an emit.
    }

    protected function processEach(Inputs $inputs): void
    {
        for ($index = 0; $index < $inputs->count; ++$index) {
            $this->waitUntilRunning($this->host->handshake->concurrency - 1);
            $results = $this->newResults();
            $tup = new Tuple($inputs, $index);
            $this->fibers->start(fn () => $this->processAlone($tup), fn () => $this->results = $results);
            $this->reportIfDue();
        }
        $this->results = $this->newResults();
    }

    private static function refusal(string $feature): string
    {
        return "A bolt with concurrency cannot use $feature. Remove concurrency, or do the slow work in another bolt.";
    }

    private function running(): int
    {
        return isset($this->fibers) ? \count($this->fibers) : 0;
    }

    private function waitUntilRunning(int $most): void
    {
        while ($this->running() > $most) {
            $this->advance(null);
        }
    }

    /**
     * Blocks until the wait of a `process` call is over or `$input` can be read. Then resumes the calls whose wait is
     * over, and sends their emits, acks and fails.
     *
     * @param resource|null $input
     * @return bool Whether there is something to read on `$input`.
     */
    private function advance(mixed $input): bool
    {
        $this->send();
        $readable = $this->fibers->advance($input, fn () => $this->reportIfDue(sayProgress: false));
        $this->results = $this->newResults();
        $this->send();
        return $readable;
    }
}
