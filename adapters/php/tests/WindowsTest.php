<?php

declare(strict_types=1);

namespace Polybolt\Tests;

use PHPUnit\Framework\TestCase;
use Polybolt\Session;
use Polybolt\Sliding;
use Polybolt\Testing\BoltHarness;
use Polybolt\Tumbling;
use Polybolt\Tuple;
use Polybolt\Window;
use Polybolt\WindowBolt;

final class WindowsTest extends TestCase
{
    /** Takes [key, time], and gives the times in each window. */
    private function listing($window, $onEventTime = true, $lateStream = null, $early = null, $resume = null)
    {
        $bolt = new class ($window, $onEventTime, $lateStream, $early) extends WindowBolt {
            public function __construct(
                protected Sliding|Session $window,
                private bool $onEventTime,
                protected ?string $lateStream,
                protected int|float|null $early,
            ) {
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
                return [];
            }

            public function fold(mixed $acc, Tuple $tup)
            {
                return $tup['time'] === 666 ? throw new \Exception('poison') : [...$acc, $tup['time']];
            }

            public function merge(mixed $earlier, mixed $later)
            {
                return [...$earlier, ...$later];
            }

            public function result(Window $window, mixed $acc)
            {
                $this->emit([$window->key, $window->start, $window->end, $acc], $window->final ? 'default' : 'early');
            }

            protected function usesEventTime(array $conf): bool
            {
                return $this->onEventTime;
            }
        };
        $fields = ['key', 'start', 'end', 'times'];
        $outputs = ['default' => $fields, 'early' => $fields, 'late' => ['key', 'time']];
        return new BoltHarness($bolt, ['key', 'time'], $outputs, resume: $resume);
    }

    public function testShortWindowsDoNotDrift()
    {
        $run = $this->listing(new Tumbling(0.1))->feed(['7', 1700000000.3], ['7', -0.05], [7, 0.9])->finish();
        $this->assertSame(
            [['7', -0.1, 0, [-0.05]], [7, 0.9, 1, [0.9]], ['7', 1700000000.3, 1700000000.4, [1700000000.3]]],
            $run->emitted(),
        );
    }

    public function testATupleIsLateOnceItsEarliestWindowHasClosed()
    {
        $run = $this->listing(new Sliding(10, every: 5))->feed(['a', 7])->watermark(10)->feed(['a', 9], ['a', 10]);
        $this->assertSame([['a', 0, 10, [7]]], $run->emitted());
        $this->assertSame([2 => 'late'], $run->rejected);
        $this->assertStringMatchesFormat('%Stime is 9%S$lateness%S$lateStream%S', $run->failed[2]);

        $run = $this->listing(new Sliding(10, every: 5), lateStream: 'late', resume: $run)->feed(['a', 9])->finish();
        $this->assertSame([['a', 9]], $run->emitted('late'));
        $this->assertSame([['a', 5, 15, [7, 10]], ['a', 10, 20, [10]]], $run->emitted());
    }

    public function testCountWindowsCloseWhenFull()
    {
        $run = $this->listing(new Sliding(count: 3, every: 2), false);
        $run->feed(['a', 0], ['b', 9], ['a', 1], ['a', 666], ['a', 2], ['a', 3]);
        $this->assertSame([['a', 0, 3, [0, 1, 2]]], $run->emitted());
        $this->assertSame([5], $run->emits[0]->anchors);
        $this->assertSame([['b', 0, 3, [9]], ['a', 2, 5, [2, 3]]], array_slice($run->finish()->emitted(), 1));
    }

    public function testWallClockWindowsGiveEarlyResultsOnlyAfterAChange()
    {
        $run = $this->listing(new Tumbling(10), false, early: 2)->feed(['a', 1], ['a', 2])->advance(9);
        $this->assertSame([[['a', 0, 10, [1, 2]]], []], [$run->emitted('early'), $run->emitted()]);
        $run->feed(['a', 3])->advance(5)->feed(['a', 4])->finish()->advance(60);
        $this->assertSame([['a', 0, 10, [1, 2, 3]], ['a', 10, 20, [4]]], $run->emitted());
        $this->assertCount(1, $run->emitted('early'));
    }

    public function testSessionsInAnyOrderMatchThoseOfTheSortedInput()
    {
        mt_srand(3);
        for ($round = 0; $round < 30; $round++) {
            $times = array_map(fn () => mt_rand(0, 60), range(1, 20));
            $run = $this->listing(new Session(4))->feed(...array_map(fn ($time) => ['a b', $time], [...$times, 666]));
            sort($times);
            $expected = [];
            foreach ($times as $time) {
                $open = $expected && $time < end($expected)[1] ? array_pop($expected) : [$time, 0, 0];
                $expected[] = [$open[0], $time + 4, $open[2] + 1];
            }
            $results = $run->watermark(30)->finish()->emitted();
            $this->assertSame($expected, array_map(fn ($row) => [$row[1], $row[2], count($row[3])], $results));
        }
    }

    public function badShapes()
    {
        return [
            [fn () => new Tumbling()],
            [fn () => new Tumbling(1, count: 1)],
            [fn () => new Tumbling(0)],
            [fn () => new Sliding(10)],
            [fn () => new Sliding(count: 3, every: 0.5)],
            [fn () => new Sliding(86400, every: 0.001)],
            [fn () => new Session(NAN)],
        ];
    }

    /** @dataProvider badShapes */
    public function testABadShapeIsRefused($make)
    {
        $this->expectException(\InvalidArgumentException::class);
        $make();
    }
}
