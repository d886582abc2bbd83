<?php

declare(strict_types=1);

namespace Polybolt\Tests;

use PHPUnit\Framework\TestCase;
use Polybolt\Testing\BoltHarness;
use Polybolt\Testing\HookError;
use Polybolt\WindowBolt;

final class SlicesTest extends TestCase
{
    /** Takes [key, time], and gives the sorted times in each window. Every hook changes its arguments in place. */
    private function listing(bool $merges, array $shape, $resume = null, $early = null, $onEventTime = true)
    {
        $plain = new class extends WindowBolt {
            use ListsTimes;
        };
        $merging = new class extends WindowBolt {
            use ListsTimes;

            public function merge(mixed $earlier, mixed $later)
            {
                $earlier->times = [...$earlier->times, ...array_splice($later->times, 0)];
                return $earlier;
            }
        };
        $conf = compact('shape', 'early', 'onEventTime');
        $bolt = $merges ? $merging : $plain;
        return new BoltHarness($bolt, ['key', 'time'], ['result'], $conf, resume: $resume);
    }

    private function outcome(BoltHarness $run): array
    {
        $results = array_map(json_encode(...), $run->emitted());
        sort($results);
        return [$results, $run->acked, $run->rejected, array_keys($run->failed)];
    }

    public function testResultsAreTheSameAsWithoutMerge()
    {
        mt_srand(5);
        for ($round = 0; $round < 24; $round++) {
            $shape = [[6, 2], [5, 3], [1.5, 0.4], [4, 1.000001]][$round % 4];
            $options = ['early' => $round % 3 ? null : 2, 'onEventTime' => $round % 5 > 0];
            $runs = [null, null];
            $now = -10;
            // In every other round, the first process has no `merge`, so the second resumes whole windows.
            foreach ([$round % 8 < 4, true, true] as $life => $merges) {
                $runs = [
                    $this->listing(false, $shape, $runs[0], ...$options),
                    $this->listing($merges, $shape, $runs[1], ...$options),
                ];
                array_map(fn ($run) => $run->advance($now + 10), $runs);
                for ($step = 0; $step < 30; $step++) {
                    $tuple = [['a', 'b', 7][mt_rand(0, 2)], $now + mt_rand(-8, 30) / 4];
                    $tuple[1] += mt_rand(0, 7) ? 0 : 0.125;
                    $moves = mt_rand(0, 3) === 0;
                    $now += $moves ? 1 : 0;
                    array_map(fn ($run) => $moves ? $run->advance(1)->watermark($now) : $run->feed($tuple), $runs);
                }
                $life === 2 && array_map(fn ($run) => $run->finish(), $runs);
                $this->assertSame($this->outcome($runs[0]), $this->outcome($runs[1]), "round $round");
            }
            $this->assertNotEmpty($runs[1]->emitted());
            $this->listing(false, $shape, $runs[1], ...$options); // This would throw if a slice were left.
        }
    }

    public function testSavedSlicesAreRefusedWithoutMerge()
    {
        $this->expectException(HookError::class);
        $this->expectExceptionMessageMatches('/slices of sliding windows.*does not define merge.*--fresh/');
        $this->listing(false, [6, 2], $this->listing(true, [6, 2])->feed(['a', 1]));
    }

    /** Runs a bolt that joins its tuples' times as text, and logs each `fold`. */
    private function joining(): Child
    {
        $child = Child::unprepared('WindowBolt', '
            public function __construct() { $this->window = new Polybolt\Sliding(30, every: 10); }
            public function eventTime($tup) { return $tup[0]; }
            public function start() { return ""; }
            public function fold($acc, $tup) { $this->log("fold"); return "$acc $tup[0]"; }
            public function merge($earlier, $later) { return $earlier . $later; }
            public function result($window, $acc) { $this->emit(["$window->start:$acc"]); }
        ', offer: ['features' => ['state', 'event-time']]);
        $child->ask('prepare');
        return $child;
    }

    public function testATupleIsFoldedOnceAndSlicesAreMergedInOrderOfTime()
    {
        $child = $this->joining();
        $this->assertCount(3, $child->feed(25, 5, 15)->logs);
        $child->ask('checkpoint');
        $child->feed(35);
        $child->ask('watermark', time: 50);
        $child->ask('restore');
        $expected = ['-20: 5', '-10: 5 15', '0: 5 15 25', '10: 15 25', '20: 25'];
        $this->assertSame($expected, (new Transcript($child->ask('finish')))->values);
    }

    public function testAWindowThatAResetOpensAgainHasOnlyTheNewTuples()
    {
        $child = $this->joining();
        $child->feed(15, 25);
        $child->ask('watermark', time: 30);
        $child->ask('watermark', time: 20, reset: true);
        $child->feed(26);
        $expected = ['0: 26', '10: 15 25 26', '20: 25 26'];
        $this->assertSame($expected, (new Transcript($child->ask('finish')))->values);
    }
}
