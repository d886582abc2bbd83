<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * Reserves the original stdin and stdout for the protocol. The rest of the process gets /dev/null as its stdin, and
 * stderr as its stdout.
 */
final class Stdio
{
    private const TASK_VARIABLE = 'POLYBOLT_TASK';
    private const F_SETFD = 2;
    private const FD_CLOEXEC = 1;

    private static bool $isHosted = false;
    private static ?StreamChannel $channel = null;
    /**
     * These streams are kept so that descriptors 0 and 1 stay open.
     *
     * @var list<resource>
     */
    private static array $replacements = [];

    public static function claimIfHosted(): void
    {
        if (getenv(self::TASK_VARIABLE) !== false) {
            self::$isHosted = true;
            self::claim();
        }
    }

    /** Returns whether polybolt started this process. It is false under Storm, which gives no sign that it did so. */
    public static function isHosted(): bool
    {
        return self::$isHosted;
    }

    public static function claim(): StreamChannel
    {
        if (self::$channel === null) {
            // The variable that marks this process as a task is removed. A PHP program that the component starts may
            // load this package too, and would otherwise redirect its own stdout.
            putenv(self::TASK_VARIABLE);
            unset($_ENV[self::TASK_VARIABLE]);
            $libc = self::libc();
            self::$channel = $libc === null ? self::redirectByReopening() : self::redirectInPlace($libc);
            self::showErrorsOnce();
        }
        return self::$channel;
    }

    private static function libc(): ?\FFI
    {
        if (!\extension_loaded('ffi')) {
            return null;
        }
        try {
            return \FFI::cdef('
                int open(const char *, int, ...); int close(int); int dup(int); int dup2(int, int);
                int fcntl(int, int, ...);
            ');
        } catch (\FFI\Exception) {
            return null; // The setting ffi.enable has turned FFI off.
        }
    }

    private static function redirectInPlace(\FFI $libc): StreamChannel
    {
        $channel = new StreamChannel(self::privateCopy($libc, 0, 'rb'), self::privateCopy($libc, 1, 'wb'));
        $null = $libc->open('/dev/null', 0);
        $libc->dup2($null, 0);
        $libc->close($null);
        $libc->dup2(2, 1);
        return $channel;
    }

    /**
     * Returns a stream on a copy of the descriptor. Programs that are started later do not inherit the copy.
     *
     * @return resource
     */
    private static function privateCopy(\FFI $libc, int $descriptor, string $mode): mixed
    {
        // PHP does not reveal a stream's descriptor. But a new stream gets the lowest free one, which `dup` finds.
        $lowestFree = $libc->dup($descriptor);
        $libc->close($lowestFree);
        $stream = fopen("php://fd/$descriptor", $mode);
        $libc->fcntl($lowestFree, self::F_SETFD, self::FD_CLOEXEC);
        return $stream;
    }

    /**
     * Moves the protocol's pipes off descriptors 0 and 1 without FFI, and returns a channel on them. PHP has no dup2,
     * so each descriptor is closed, and the next stream to be opened takes its number. The drawback is that the
     * constants STDIN and STDOUT stay closed.
     */
    private static function redirectByReopening(): StreamChannel
    {
        $channel = new StreamChannel(fopen('php://fd/0', 'rb'), fopen('php://fd/1', 'wb'));
        fclose(STDIN);
        self::$replacements[] = fopen('/dev/null', 'rb');
        fclose(STDOUT);
        self::$replacements[] = fopen('php://fd/2', 'wb');
        return $channel;
    }

    private static function showErrorsOnce(): void
    {
        ini_set('display_errors', 'stderr');
        if (preg_match('~^$|^/dev/std(out|err)$|/fd/[12]$~', (string) ini_get('error_log'))) {
            ini_set('log_errors', '0');
        }
    }
}
