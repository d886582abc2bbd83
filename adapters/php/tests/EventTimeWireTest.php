<?php

declare(strict_types=1);

namespace Polybolt\Tests;

use PHPUnit\Framework\TestCase;
use Polybolt\Bolt;
use Polybolt\Testing\BoltHarness;
use Polybolt\Tuple;

final class EventTimeWireTest extends TestCase
{
    private const OFFER = ['features' => ['state', 'event-time']];
    private const EVENT_TIME = 'public function eventTime($tup) { return $tup[0]; }';

    public function codecs()
    {
        return Child::CODECS;
    }

    /** Runs a bolt that counts the tuples of each window, and whose `fold` throws for a time that ends in .5. */
    private function counting(string $window, string $settings = '', $codec = 'json', $offer = self::OFFER): Child
    {
        return Child::unprepared('WindowBolt', self::EVENT_TIME . '
            public function __construct() { $this->window = new Polybolt\\' . "$window; $settings" . ' }
            public function key($tup) { return "a"; }
            public function start() { return 0; }
            public function fold($n, $tup) { return fmod($tup[0], 1) == 0.5 ? throw new Exception("bad") : $n + 1; }
            public function merge($earlier, $later) { return $earlier + $later; }
            public function result($window, $n) { $this->emit([$n]); }', $codec, offer: $offer);
    }

    private function prepared(Child $child): Child
    {
        $this->assertArrayNotHasKey('error', array_slice($child->ask('prepare'), -1)[0]);
        return $child;
    }

    /** Sends tuples with the ids 1, 2 and so on, and with a `max_time` of 1000. */
    private function feedLimited(Child $child, ...$values): array
    {
        $origin = ['comp' => 'source', 'stream' => 'default', 'task' => 2];
        return $child->ask('tuples', ...$origin, id: 1, count: count($values), values: $values, max_time: 1000);
    }

    private function watermark(Child $child, $time, ...$keys)
    {
        return array_slice($child->ask('watermark', ...$keys, time: $time), -1)[0]['output_watermark'];
    }

    public function testPrepareDescribesTheBolt()
    {
        $child = $this->counting('Tumbling(10)', '$this->lateness = 1.5; $this->lateStream = "default";');
        $this->assertSame(['state', 'event-time'], $child->reply['polybolt']['features']);
        $expected = ['windows' => true, 'late_stream' => true, 'lateness' => 1.5];
        $this->assertSame($expected, $child->ask('prepare')[1]['on_event_time']);
        $expected = ['windows' => false, 'late_stream' => false, 'lateness' => 0];
        $this->assertSame($expected, $this->counting('Tumbling(count: 2)')->ask('prepare')[1]['on_event_time']);
    }

    /** @dataProvider codecs */
    public function testRejectionsAreSentTogetherForEachReason($codec)
    {
        $child = $this->prepared($this->counting('Tumbling(10)', codec: $codec));
        $child->ask('watermark', time: 20);
        $this->assertSame([
            ['command' => 'ack', 'ids' => [3, 1, 6, 1]],
            ['command' => 'fail', 'ids' => [1, 2, 5, 1], 'reason' => 'late', 'times' => [1, 2.25, 19]],
            ['command' => 'fail', 'ids' => [4, 1, 7, 1], 'reason' => 'future', 'times' => [10 ** 18, 1001]],
            ['command' => 'sync', 'event_time' => 1000],
        ], $this->feedLimited($child, 1, 2.25, 20, 10 ** 18, 19, 1000, 1001));
        $this->assertSame(['command' => 'sync'], $this->feedLimited($child, 2000)[1]);
        $this->assertSame([1, 1], (new Transcript($child->ask('finish')))->values);
    }

    public function testProcessManyGetsOnlyTheTuplesThatAreNotRejected()
    {
        $child = $this->prepared(Child::unprepared('Bolt', self::EVENT_TIME . '
            public function processMany($batch) {
                $this->emit([$batch->column(0)]);
                foreach ($batch as $tup) {
                    $tup[0] === 7 && $this->fail($tup);
                    $tup[0] === 8 && throw new Exception("bad");
                }
            }', offer: self::OFFER));
        $said = new Transcript($this->feedLimited($child, 2000, 5, 3000, 6, 7));
        $this->assertSame([[[5, 6, 7]], [[2, 4, 5]]], [$said->values, $said->anchors]);
        $this->assertSame([[2, 4], [5, 1, 3]], [$said->acked, $said->failed]);
        $this->assertSame([1, 3, 2], (new Transcript($this->feedLimited($child, 5, 2000, 8)))->failed);
        $this->assertSame([1, 2], (new Transcript($this->feedLimited($child, 2000, 'noon')))->failed);
        $this->assertSame(['fail', 'sync'], array_column($this->feedLimited($child, 2000), 'command'));
    }

    public function testTheSyncCountsTheTuplesOnTheLateStream()
    {
        $child = $this->prepared($this->counting('Session(10)', '$this->lateStream = "default";'));
        $child->ask('watermark', time: 20);
        $this->assertSame(2, array_slice($child->feed(1, 25, 2)->messages, -1)[0]['late']);
        $this->assertArrayNotHasKey('late', $child->feed(26)->messages[1]);
    }

    public function testWithoutTheFeatureALateTupleFails()
    {
        $child = $this->counting('Tumbling(10)', offer: ['features' => ['state']]);
        $this->assertSame(['command' => 'sync'], $child->ask('prepare')[1]);
        $this->assertSame([['command' => 'sync']], $child->ask('watermark', time: 20));
        $this->assertStringContainsString('its event time is 9, and the watermark is 20', $child->feed(9)->errors);
    }

    public function testTheOutputWatermarkIsTheStartOfTheEarliestWindowThatCanStillClose()
    {
        $child = $this->prepared($this->counting('Sliding(60, every: 10)'));
        $this->assertSame([-60, 40, 50, 50], array_map(fn ($to) => $this->watermark($child, $to), [-5, 99.5, 100, 3]));
        $this->assertSame(7, $this->watermark($this->prepared($this->counting('Tumbling(count: 2)')), 7));
    }

    public function testTheOutputWatermarkOfSessionsFollowsMergesAndRollbacks()
    {
        $child = $this->prepared($this->counting('Session(10)'));
        $child->feed(5, 30);
        $this->assertSame([2, 5], [$this->watermark($child, 2), $this->watermark($child, 6)]);
        $child->feed(25, 34);
        $child->ask('checkpoint');
        $this->assertSame([25, 50], [$this->watermark($child, 40), $this->watermark($child, 50)]);
        $child->ask('restore');
        $this->assertSame(5, $this->watermark($child, 14));
    }

    public function testAResetLowersTheSavedWatermark()
    {
        $child = $this->prepared($this->counting('Tumbling(10)'));
        $child->ask('watermark', time: 900);
        $child->ask('checkpoint');
        $this->assertSame(20, $this->watermark($child, 25, reset: true));
        $this->assertSame(['#mswatermark', 'i25'], $child->ask('checkpoint')[0]['entries']);
        $this->assertSame([1], $child->feed(21)->acked);
    }

    public function testAnErrorInFoldNamesTheWindowsThatWillLackTheTuple()
    {
        $subjects = [
            'Tumbling(20)' => 'The window from 1700000000 to 1700000020 (2023-11-14T22:13:20Z)',
            'Sliding(20, every: 10)' => 'The windows from 1699999990 to 1700000020 (2023-11-14T22:13:10Z)',
            'Session(20)' => 'The session at 1700000001.5 (2023-11-14T22:13:21Z)',
        ];
        foreach ($subjects as $window => $subject) {
            $error = $this->prepared($this->counting($window))->feed(1700000001.5)->errors;
            $note = "$subject of key \"a\" will lack this tuple if it becomes a dead letter.";
            $this->assertStringMatchesFormat("Exception: bad\n  at Subject->fold%A\n$note", $error);
        }
    }

    public function testTheHarnessShowsATupleFromTheFuture()
    {
        $bolt = new class extends Bolt {
            public function eventTime(Tuple $tup)
            {
                return $tup['time'];
            }

            public function processMany($batch)
            {
                $this->emit([$this->state['seen'] += count($batch)]);
            }
        };
        $run = (new BoltHarness($bolt, ['time'], ['seen'], maxTime: 100))->feed([1], [101], [100]);
        $this->assertSame([[2 => 'future'], [1, 3], [[2]]], [$run->rejected, $run->acked, $run->emitted()]);
        $this->assertStringContainsString('its event time is 101', $run->failed[2]);
    }
}
