<?php

declare(strict_types=1);

namespace Polybolt\Tests;

use PHPUnit\Framework\TestCase;
use Polybolt\Bolt;
use Polybolt\Testing\BoltHarness;
use Polybolt\Tuple;

final class TimersTest extends TestCase
{
    public function testWallClockTimersMoveCancelRollBackAndSurviveARestart()
    {
        $first = new Scripted();
        $first->does(function ($state, $bolt) {
            $bolt->setTimer('1984', after: 1);
            $bolt->setTimer('1984', after: 5);
            $bolt->setTimer(['a', 1], at: new \DateTimeImmutable('@2.5'));
            $bolt->setTimer('cancelled', at: 1);
            $bolt->cancelTimer('cancelled');
            $bolt->setTimer('again', at: 3);
        });
        $bolt = new Scripted(resume: $first);
        $bolt->doesThenThrows(function ($state, $bolt) {
            $bolt->cancelTimer('1984');
            $bolt->setTimer('again', at: 1);
            $bolt->setTimer('undone', at: 1);
        });
        $this->assertSame([], $bolt->run->advance(2)->emitted());
        $bolt->run->advance(12)->finish();
        $fired = [[['a', 1], 2.5], ['again', 3], ['1984', 5], ['again', 13], ['again', 23]];
        $this->assertSame($fired, $bolt->run->emitted());
        $this->assertNull($bolt->run->emits[0]->anchors);
        $this->assertCount(0, $bolt->run->state);
    }

    public function testEventTimeTimersFollowTheWatermarkAndFireAtTheEnd()
    {
        $bolt = new class extends Scripted {
            protected int|float $lateness = 2;

            public function eventTime(Tuple $tup)
            {
                return $tup['time'];
            }
        };
        $bolt->does(fn () => $bolt->setTimer('again', after: 1), time: 100);
        $bolt->does(fn () => $bolt->setTimer('last', after: 20), time: 102);
        $this->assertSame([], $bolt->run->advance(1000)->watermark()->emitted());
        $this->assertSame([['again', 101]], $bolt->run->watermark(101)->emitted());
        $times = array_column($bolt->run->finish()->emitted(), 1);
        $this->assertSame([101, 111, 121, 122, 131], array_slice($times, 0, 5));
        $this->assertStringContainsString('timers that set timers stop', $bolt->run->logs[0][1]);
        $this->assertStringContainsString("eventTime must be a number of seconds", $bolt->does('pi', time: 'noon'));
    }

    public function testSettingATimerWithoutTheHookFailsItsTuple()
    {
        $bolt = new class extends Bolt {
            public function process(Tuple $tup)
            {
                $this->setTimer('k', after: 1);
            }
        };
        $run = (new BoltHarness($bolt, ['key'], []))->feed(['a']);
        $this->assertStringContainsString('must define onTimer', $run->failed[1]);
    }

    public function testATimerThatMovesOftenFiresOnce()
    {
        $bolt = new Scripted();
        $bolt->does(fn () => array_map(fn ($at) => $bolt->setTimer('k', at: $at), [...range(1, 3000), 2999]));
        $this->assertSame([['k', 2999]], $bolt->run->advance(5000)->emitted());
    }
}
