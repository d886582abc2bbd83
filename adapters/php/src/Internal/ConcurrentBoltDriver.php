<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Tuple;

/** A bolt whose `process` calls overlap: each has a fiber, and gives way to the others through `Wait`. */
final class ConcurrentBolt extends BatchBolt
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
        $this->host->store->refusal = self::refusal('state or timers');
        $error = parent::prepare();
        $this->begin();
        return $error ?? ($this->settings->autoAck ? null : self::refusal('$autoAck = false'));
    }

    protected function problemWithHooks(): ?string
    {
        $feature = $this->takesBatches ? 'processMany' : $this->timers->feature();
        return $feature === null ? parent::problemWithHooks() : self::refusal($feature);
    }

    protected function openLane(): void
    {
        $this->lane->setOpen(false); // It could not tell whose emits it holds.
    }

    protected function processEach(Inputs $inputs): void
    {
        for ($index = 0; $index < $inputs->count; ++$index) {
            $this->waitUntilRunning($this->host->handshake->concurrency - 1);
            $work = $this->newWork();
            $tup = new Tuple($inputs, $index);
            $this->fibers->start(fn () => $this->processAlone($tup), fn () => $this->work = $work);
            $this->reportIfDue();
        }
        $this->work = $this->newWork();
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
     * Runs the calls that can go on, and sends their results.
     *
     * @param resource|null $input
     * @return bool Whether there is something to read on `$input`.
     */
    private function advance(mixed $input): bool
    {
        $this->send();
        $readable = $this->fibers->advance($input, fn () => $this->reportIfDue(sayProgress: false));
        $this->work = $this->newWork();
        $this->send();
        return $readable;
    }
}
