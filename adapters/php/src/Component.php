<?php

declare(strict_types=1);

namespace Polybolt;

use Polybolt\Internal\ComponentHooks;
use Polybolt\Internal\Driver;
use Polybolt\Internal\HostConnection;
use Polybolt\Internal\Traceback;

/**
 * The base class of spouts and bolts. The hooks state their return type only in the doc block, so an override may
 * declare the type or leave it out.
 */
abstract class Component implements ComponentHooks
{
    /** This task's state, which the host saves. It can be used from `prepare` on. */
    protected readonly State $state;

    private ?HostConnection $host = null;

    /**
     * Runs once, before any other hook.
     *
     * @param array<string, mixed> $conf
     * @param array<string, mixed> $context
     * @return void
     */
    public function prepare(array $conf, array $context)
    {
    }

    /**
     * Runs once, after the host has closed the connection. This hook cannot emit.
     *
     * @return void
     */
    public function close()
    {
    }

    /** Answers the host's requests on stdin and stdout, and then exits the process. */
    final public function run(): never
    {
        $this->connect(HostConnection::open($this))->run();
    }

    /** @internal */
    final public function connect(HostConnection $host): Driver
    {
        $this->host = $host;
        $this->state = $host->store->state;
        return $this->createDriver($host);
    }

    final public function log(string $message, LogLevel $level = LogLevel::Info): void
    {
        if ($this->host === null) {
            error_log($message);
        } else {
            $this->host->log($message, $level);
        }
    }

    /** Records an error against the component. It fails no tuple. */
    final public function reportError(string|\Throwable $error): void
    {
        $message = \is_string($error) ? $error : Traceback::of($error);
        if ($this->host === null) {
            error_log($message);
        } else {
            $this->host->reportError($message);
        }
    }

    final public function reportMetric(string $name, mixed $value = 1): void
    {
        $this->host?->reportMetric($name, $value);
    }

    /** @internal */
    abstract protected function createDriver(HostConnection $host): Driver;
}
