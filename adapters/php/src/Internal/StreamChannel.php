<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/** Reads and writes on the two descriptors that lead to the host. Each call completes, and never times out. */
final class StreamChannel implements Channel
{
    private const READ_BYTES = 1 << 16;
    private const WRITE_BYTES = 1 << 20;

    /**
     * @param resource $input
     * @param resource $output
     */
    public function __construct(public readonly mixed $input, private readonly mixed $output)
    {
        foreach ([$input, $output] as $stream) {
            stream_set_blocking($stream, true);
            stream_set_timeout($stream, -1);
        }
        stream_set_chunk_size($input, self::READ_BYTES);
    }

    public function readLine(): ?string
    {
        $line = '';
        do {
            $piece = fgets($this->input);
            if ($piece === false && feof($this->input)) {
                return null;
            }
            $line .= $piece;
        } while (!str_ends_with($line, "\n"));
        return $line;
    }

    public function read(int $length): ?string
    {
        $bytes = '';
        while (($missing = $length - \strlen($bytes)) > 0) {
            $piece = (string) fread($this->input, min($missing, self::READ_BYTES));
            if ($piece === '' && feof($this->input)) {
                return null;
            }
            $bytes .= $piece;
        }
        return $bytes;
    }

    public function write(string $bytes): bool
    {
        // The text of PHP's notice is the only way to tell a broken pipe from an interrupted write. A temporary error
        // handler reads the notice, and keeps it from the component.
        $broken = false;
        set_error_handler(static function (int $level, string $notice) use (&$broken): bool {
            $broken = !str_contains($notice, 'errno=4 '); // EINTR
            return true;
        });
        try {
            for ($sent = 0; $sent < \strlen($bytes) && !$broken;) {
                $sent += (int) fwrite($this->output, substr($bytes, $sent, self::WRITE_BYTES));
            }
        } finally {
            restore_error_handler();
        }
        return !$broken;
    }

    public function abort(string $reason): never
    {
        fwrite(STDERR, "$reason\n");
        exit(1);
    }
}
