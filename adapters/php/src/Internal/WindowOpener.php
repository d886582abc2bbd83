<?php

declare(strict_types=1);

namespace Polybolt\Internal;

use Polybolt\Internal\Time\OpenWindows;
use Polybolt\Internal\Time\TimerService;

/** A bolt that makes its own OpenWindows, because only the bolt can read its protected window settings. */
interface WindowOpener
{
    public function attachWindows(HostConnection $host, TimerService $service): OpenWindows;
}
