<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * Handles SIGTERM on the batch protocol. The signal ends a spout's call of `waiting` and has no other effect. Without
 * the pcntl extension it cannot be handled, and it ends the process.
 */
final class Sigterm
{
    public static function ignore(): void
    {
        if (\function_exists('pcntl_signal')) {
            // The signal is ignored through an empty handler. SIG_IGN is not used, because programs that the component
            // starts would inherit it.
            pcntl_signal(SIGTERM, static fn () => null);
        }
    }

    /**
     * Runs `$announce`, and then runs `$wait` and returns its result. Throws WaitAbandoned if SIGTERM ends the wait.
     *
     * The SIGTERM handler itself does not throw. PHP resumes a read that a signal interrupts, and runs the handler only
     * after the read, so throwing would lose the data that was read. The signal only cuts a sleep or select short. If
     * `$wait` then returns data, that data is returned. If `$wait` is still running one second later, an alarm ends it.
     *
     * @param bool $interrupted Set when SIGTERM comes. While it is set, no wait starts.
     * @throws WaitAbandoned
     */
    public static function interruptible(\Closure $announce, callable $wait, bool &$interrupted): mixed
    {
        if (!\function_exists('pcntl_signal')) {
            $announce();
            return $wait();
        }
        pcntl_signal_dispatch(); // An earlier SIGTERM was not meant for this wait.
        $inside = false;
        $onTerm = pcntl_signal_get_handler(SIGTERM);
        $onAlarm = pcntl_signal_get_handler(SIGALRM);
        $wasAsync = pcntl_async_signals(true);
        pcntl_signal(SIGTERM, static function () use (&$interrupted, &$inside): void {
            if (!$interrupted) {
                $interrupted = true;
                pcntl_signal(SIGALRM, static function () use (&$inside): void {
                    if ($inside) {
                        throw new WaitAbandoned();
                    }
                }, false);
                pcntl_alarm(1);
            }
        }, false);

        try {
            $announce();
            $inside = true;
            $result = $interrupted ? null : $wait();
        } catch (\Throwable $thrown) {
            // A client library may throw its own exception when SIGTERM interrupts its call. WaitAbandoned is thrown in
            // its place.
            throw $interrupted ? new WaitAbandoned() : $thrown;
        } finally {
            $inside = false;
            pcntl_signal(SIGTERM, $onTerm);
            if ($interrupted) {
                pcntl_alarm(0);
                pcntl_signal(SIGALRM, $onAlarm);
            }
            pcntl_async_signals($wasAsync);
        }
        $gotData = \is_string($result) || \is_array($result) || \is_object($result);
        return $interrupted && !$gotData ? throw new WaitAbandoned() : $result;
    }
}
