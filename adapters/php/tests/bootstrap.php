<?php

declare(strict_types=1);

require __DIR__ . '/../polybolt.php';
require __DIR__ . '/Child.php';
require __DIR__ . '/Scripted.php';
require __DIR__ . '/Tally.php';
require __DIR__ . '/Transcript.php';
require __DIR__ . '/ListsTimes.php';
