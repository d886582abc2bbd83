<?php

declare(strict_types=1);

require __DIR__ . '/lower.php';
require __DIR__ . '/expect.php';

$bolt = new Polybolt\Testing\BoltHarness(new Lower(), inputs: ['word'], outputs: ['word']);
$bolt->feed(['Rain'], ['hail']);
expect('emits lower case', [['rain'], ['hail']], $bolt->emitted());
