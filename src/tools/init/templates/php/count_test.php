<?php

declare(strict_types=1);

require __DIR__ . '/count.php';
require __DIR__ . '/expect.php';

$bolt = new Polybolt\Testing\BoltHarness(new Count(), inputs: ['word'], outputs: ['word', 'count']);
$bolt->feed(['rain'], ['hail'], ['rain'])->finish();
expect('emits totals at the end', [['rain', 2], ['hail', 1]], $bolt->emitted());
