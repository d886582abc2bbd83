<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** Describes an exception and its causes, and leaves out the adapter's own stack frames. */
final class Traceback
{
    private const MAX_BYTES = 1 << 16;

    public static function of(\Throwable $error): string
    {
        if ($error instanceof ErrorWithNote) {
            return self::of($error->getPrevious()) . "\n" . substr($error->getMessage(), 0, self::MAX_BYTES);
        }
        $parts = [];
        for ($cause = $error; $cause !== null; $cause = $cause->getPrevious()) {
            $message = substr($cause->getMessage(), 0, self::MAX_BYTES);
            $parts[] = implode("\n", [get_debug_type($cause) . ": $message", ...self::places($cause)]);
        }
        $text = implode("\nCaused by ", $parts);
        if (!\is_resource(STDOUT) && str_contains($text, 'stream resource')) {
            $text .= "\nWithout PHP's FFI extension STDOUT is closed: use echo, STDERR or php://stdout.";
        }
        return $text;
    }

    /** @return list<string> */
    private static function places(\Throwable $error): array
    {
        $frames = [['file' => $error->getFile(), 'line' => $error->getLine()], ...$error->getTrace()];
        $places = [];
        foreach ($frames as $index => $frame) {
            if (!isset($frame['file']) || str_starts_with($frame['file'], \dirname(__DIR__) . '/')) {
                continue;
            }
            // The file and line of a frame are inside the function that the next frame names.
            $outer = $frames[$index + 1] ?? null;
            if ($outer !== null) {
                $class = isset($outer['class']) ? strstr("$outer[class]\0", "\0", true) . $outer['type'] : '';
                $places[] = "  at $class$outer[function] ($frame[file]:$frame[line])";
            }
        }
        return $places;
    }
}
