<?php

declare(strict_types=1);

require __DIR__ . '/split.php';
require __DIR__ . '/expect.php';

$bolt = new Polybolt\Testing\BoltHarness(new Split(), inputs: ['line'], outputs: ['word']);
$bolt->feed([' rain and  hail'], ['']);
expect('emits each word', [['rain'], ['and'], ['hail']], $bolt->emitted());
