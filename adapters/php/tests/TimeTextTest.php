<?php

declare(strict_types=1);

namespace Polybolt\Tests;

use PHPUnit\Framework\TestCase;
use Polybolt\Bolt;
use Polybolt\Testing\BoltHarness;
use Polybolt\Tuple;

final class TimeTextTest extends TestCase
{
    /** The bolt emits each tuple's time twice: once as an event time, and once as a timer's `at`. */
    private function read($time, $timezone = 'UTC'): BoltHarness
    {
        $bolt = new class extends Bolt {
            public function eventTime(Tuple $tup)
            {
                return $tup['time'];
            }

            public function process(Tuple $tup)
            {
                $this->setTimer('after', after: 0);
                $this->setTimer('at', at: $tup['time']);
            }

            public function onTimer(mixed $key, int|float $time)
            {
                $this->emit([$time]);
            }
        };
        return (new BoltHarness($bolt, ['time'], ['time'], timezone: $timezone))->feed([$time])->finish();
    }

    public function times()
    {
        return [
            ['2023-11-14T22:13:20Z', 1700000000, 'Europe/Berlin'],
            [' 2023-11-14t22:13:20z ', 1700000000],
            ['2023-11-14 22:13', 1699999980],
            ['2023-11-14', 1699920000],
            ['2023-11-14', 1699916400, 'Europe/Berlin'],
            ['2023-11-15T03:43:20+05:30', 1700000000],
            ['2023-11-14T18:43:20-0330', 1700000000],
            ['2023-11-14T23:13:20,25+01', 1700000000.25],
            ['2023-11-14T22:13:20.123456500Z', 1700000000.123457],
            ['2023-11-14T22:13:19.9999996Z', 1700000000],
            ['1969-12-31T23:59:59.5Z', -0.5],
            ['0001-01-01', -62135596800],
            'occurs twice' => ['2023-10-29T02:30', 1698539400, 'Europe/Berlin'],
            'just after the change' => ['2023-10-29T03:00', 1698544800, 'Europe/Berlin'],
            'does not exist' => ['2023-03-26T02:30', 1679794200, 'Europe/Berlin'],
            'occurs twice, west of Greenwich' => ['2023-11-05T01:30', 1699162200, 'America/New_York'],
            'a zone that is also an abbreviation' => ['2023-07-01T02:00', 1688169600, 'CET'],
            ['1700000000', 1700000000],
            [' -1.5 ', -1.5],
        ];
    }

    /** @dataProvider times */
    public function testTextIsReadAsSeconds($text, $seconds, $timezone = 'UTC')
    {
        $this->assertSame([[$seconds], [$seconds]], $this->read($text, $timezone)->emitted());
    }

    public function testOtherTextFailsItsTuple()
    {
        $texts = ['', 'now', '1/2/23', '2023-02-29', '2023-11-14T24:00', '2023-11-14T22', '2023-11-14+25', '1e9'];
        foreach ($texts as $text) {
            $this->assertStringMatchesFormat("%SISO 8601%Snot \"$text\".%A", $this->read($text)->failed[1]);
        }
    }
}
