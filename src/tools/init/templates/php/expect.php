<?php

declare(strict_types=1);

/** Stands in for PHPUnit's assertSame, so that the tests need nothing installed. */
function expect(string $name, mixed $expected, mixed $actual): void
{
    if ($actual !== $expected) {
        printf("FAIL %s\n  expected %s\n  actual   %s\n", $name, json_encode($expected), json_encode($actual));
        exit(1);
    }
    echo "ok   $name\n";
}
