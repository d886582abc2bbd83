<?php

declare(strict_types=1);

namespace Polybolt\Tests;

use Polybolt\Sliding;
use Polybolt\Tuple;
use Polybolt\Window;

/** The hooks of a window bolt, except `merge`. `fold` throws for a time that is not a multiple of 0.25. */
trait ListsTimes
{
    public function prepare(array $conf, array $context)
    {
        $this->window = new Sliding(...$conf['shape']);
        $this->early = $conf['early'];
    }

    public function key(Tuple $tup)
    {
        return $tup['key'];
    }

    public function eventTime(Tuple $tup)
    {
        return $tup['time'];
    }

    public function start()
    {
        return (object) ['times' => []];
    }

    public function fold(mixed $acc, Tuple $tup)
    {
        $acc->times[] = $tup['time'];
        return fmod($tup['time'], 0.25) == 0 ? $acc : throw new \Exception('poison');
    }

    public function result(Window $window, mixed $acc)
    {
        sort($acc->times);
        $this->emit([[$window->key, $window->start, $window->end, $window->final, $acc->times]]);
        if ($window->final) {
            $acc->times = [];
        }
    }

    protected function usesEventTime(array $conf): bool
    {
        return $conf['onEventTime'];
    }
}
