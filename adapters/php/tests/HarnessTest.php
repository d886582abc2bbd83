<?php

declare(strict_types=1);

namespace Polybolt\Tests;

use PHPUnit\Framework\TestCase;
use Polybolt\Batch;
use Polybolt\Bolt;
use Polybolt\Bytes;
use Polybolt\LogLevel;
use Polybolt\Map;
use Polybolt\Spout;
use Polybolt\Testing\BoltHarness;
use Polybolt\Testing\HookError;
use Polybolt\Testing\SpoutHarness;
use Polybolt\Tumbling;
use Polybolt\Tuple;
use Polybolt\Window;
use Polybolt\WindowBolt;

final class HarnessTest extends TestCase
{
    public function testEmitTakesAnArrayWithExactlyTheFields()
    {
        $bolt = new Scripted();
        $bolt->does(fn ($state, $bolt) => $bolt->emit(['time' => null, 'key' => 'a']));
        $this->assertSame([['a', null]], $bolt->run->emitted());
        foreach ([['key' => 1], ['key' => 1, 'tim' => 2], ['key' => 1, 'time' => 2, 'other' => 3]] as $named) {
            $error = $bolt->does(fn ($state, $bolt) => $bolt->emit($named));
            $this->assertStringContainsString('] for the fields [key, time]', $error);
        }
    }

    public function testADateIsTheKeyOfAWindow()
    {
        $bolt = new class extends WindowBolt {
            public function prepare(array $conf, array $context)
            {
                $this->window = new Tumbling(10);
            }

            public function key(Tuple $tup)
            {
                return new \DateTimeImmutable($tup['day']);
            }

            public function start()
            {
                return 0;
            }

            public function fold(mixed $acc, Tuple $tup)
            {
                return $acc + 1;
            }

            public function result(Window $window, mixed $acc)
            {
                $this->emit([$window->key->format('j'), $acc]);
            }
        };
        $run = new BoltHarness($bolt, ['day'], ['day', 'count']);
        $this->assertSame([['7', 2]], $run->feed(['2026-03-07'], ['2026-03-07'])->finish()->emitted());
    }

    public function testValuesTravelAsInARealRun()
    {
        $bolt = new class extends Bolt {
            public function process(Tuple $tup)
            {
                $this->log("$tup->component $tup->stream", LogLevel::Warn);
                $this->emit([$tup['v'] === 'binary' ? "\xFF" : $tup['v']]);
            }

            public function processTick()
            {
                $this->emit([$this->emit([0], needTaskIds: true)], anchors: []);
            }
        };
        $run = new BoltHarness($bolt, ['left' => ['v'], 'right' => ['odd' => ['v']]], ['v']);
        $tuples = [[1.0], [NAN], [new Map()], [[]], [new Map(['a'])], [new Bytes("\xFF")], [['$polybolt' => 1]]];
        $this->assertSame(var_export($tuples, true), var_export($run->feed(...$tuples)->emitted(), true));
        $this->assertSame([range(1, 7), [7]], [$run->acked, $run->emits[6]->anchors]);

        $run->feedFrom('right', 'odd', ['binary'])->tick();
        $this->assertStringContainsString('field "v" holds a string that is not UTF-8', $run->failed[8]);
        $this->assertSame([LogLevel::Warn, 'right odd'], end($run->logs));
        $this->assertSame([[[BoltHarness::RECEIVING_TASK]], []], [$run->emits[8]->values, $run->emits[8]->anchors]);
    }

    public function testAFailedTupleIsLeftOutOfItsBatchAndAFailedHookThrows()
    {
        $run = new BoltHarness(new class extends Bolt {
            public function processMany(Batch $batch)
            {
                $this->state['sum'] += array_sum($batch->column('n'));
                foreach ($batch as $tup) {
                    $tup['n'] < 0 && $this->fail($tup);
                }
            }

            public function finish()
            {
                $this->state['sum'] = 0;
                $this->emit(['undeclared']);
            }
        }, ['n']);
        $run->feed([1], [-50], [2], [4]);
        $this->assertSame([7, [1, 3, 4], [2 => null]], [$run->state['sum'], $run->acked, $run->failed]);
        try {
            $run->finish();
            $this->fail('finish did not throw');
        } catch (HookError $error) {
            $this->assertStringContainsString('not declared', $error->getMessage());
        }
        $this->assertSame(7, $run->state['sum']);
    }

    public function testASpoutResumesAndHearsOutcomes()
    {
        $make = fn () => new class extends Spout {
            public function nextTuple()
            {
                $n = ++$this->state['n'];
                $n > 3 ? $this->done() : $this->emit([$n], id: "id$n");
            }

            public function ack(mixed $id)
            {
                $this->reportMetric('acked', $id);
            }

            public function fail(mixed $id)
            {
                $this->emit(["again $id"]);
            }
        };
        $first = new SpoutHarness($make(), ['n']);
        [$one, $two] = $first->next(2);
        $first->ack($two);
        $first->fail($one);
        $this->assertSame([[[1], [2], ['again id1']], [['acked', 'id2']]], [$first->emitted(), $first->metrics]);

        $second = new SpoutHarness($make(), ['n'], resume: $first);
        $second->next(10);
        $this->assertSame([[[3]], true], [$second->emitted(), $second->done]);
    }
}
