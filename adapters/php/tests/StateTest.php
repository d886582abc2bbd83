<?php

declare(strict_types=1);

namespace Polybolt\Tests;

use PHPUnit\Framework\TestCase;
use Polybolt\Bytes;
use Polybolt\Internal\Inputs;
use Polybolt\LogLevel;
use Polybolt\Testing\HookError;
use Polybolt\Tuple;

final class StateTest extends TestCase
{
    public function testKeysComeBackAsTheyWentIn()
    {
        $keys = ['1984', 1984, '', '-0', 1.5, ['1', 1], [], "a\0b", 'j1984', '#t', 'é', true, PHP_INT_MIN];
        $bolt = new Scripted();
        $bolt->does(function ($state) use ($keys) {
            foreach ($keys as $key) {
                $state[$key] = ($state[$key] ?? 0) + 1;
            }
            $state['1984']++;
            $state[1984.0] += 2;
            $this->assertSame($keys, $state->keys());
        });
        $this->assertSame([], $bolt->run->failed);
        $this->assertSame(array_map(null, $keys, array_pad([2, 3], count($keys), 1)), $bolt->saved());
        $this->assertStringContainsString('Polybolt\Bytes', $bolt->does(fn ($state) => $state["\xFF"] = 1));
        $this->assertStringContainsString('needs a key', $bolt->does(fn ($state) => $state[] = 1));
        $this->assertStringContainsString('put it in a list', $bolt->does(fn ($state) => $state[null] = 1));
    }

    public function testDatesAreKeysOfStateAndTimers()
    {
        $noon = new \DateTimeImmutable('2026-03-01 12:00:00.25 Europe/Berlin');
        $keys = [$noon, ['shop', $noon], new \DateTime('1969-12-31 23:59:58.5 -05:00'), $noon->format('c')];
        $bolt = new Scripted();
        $bolt->does(function ($state) use ($keys) {
            foreach ([...$keys, ...unserialize(serialize($keys))] as $key) {
                $state[$key]++;
            }
            $state[new \DateTimeImmutable('2026-03-01T00:00:00Z')]++;
            $state[new \DateTimeImmutable('2026-03-01T00:00:00+00:00')]++;
        });
        $expected = array_map(fn ($key) => [$key, 2], [...$keys, new \DateTimeImmutable('2026-03-01 UTC')]);
        $this->assertSame(var_export($expected, true), var_export($bolt->saved(), true));

        $timed = new class extends Scripted {
            public function onTimer(mixed $key, int|float $time)
            {
                $this->kept = $key;
            }
        };
        $timed->does(fn ($state, $bolt) => $bolt->setTimer(['shop', $noon], after: 1));
        $timed->run->advance(1);
        $this->assertSame(var_export(['shop', $noon], true), var_export($timed->kept, true));
    }

    public function testATupleIsSavedWithoutItsBatch()
    {
        $tup = new Tuple(new Inputs([str_repeat('x', 1000), 'kept'], 2, 7, 'up', 'default', 2, ['word'], true), 1);
        $bolt = new Scripted();
        $bolt->does(fn ($state) => $state['last'] = $tup);
        $bolt->doesThenThrows(fn ($state) => $state['last']);
        [[, $saved]] = $bolt->saved();
        $this->assertSame([['word' => 'kept'], 'up', 8], [$saved->toArray(), $saved->component, $saved->id]);
        $this->assertLessThan(200, strlen(serialize($tup)));

        $properties = 's:6:"inputs";' . serialize($tup->inputs) . 's:5:"index";i:1;';
        $this->assertSame('kept', unserialize('O:14:"Polybolt\Tuple":2:{' . $properties . '}')['word']);
    }

    public function testChangesInPlaceAreSavedAndReadsAddNothing()
    {
        $bolt = new Scripted();
        $change = function ($state) {
            $state['list'][] = 1;
            $state['n']++;
            $state['deep']['a']['b'] ??= 'x';
            $state['null'] = $state['missing'];
        };
        $bolt->does($change);
        $bolt->does($change);
        $bolt->does(function ($state) {
            foreach ($state as $key => &$value) {
                $key === 'n' && $value *= 10;
            }
        });
        $this->assertSame(
            [['list', [1, 1]], ['n', 20], ['deep', ['a' => ['b' => 'x']]], ['null', null]],
            $bolt->saved(),
        );
    }

    public function testValuesKeepTheirType()
    {
        $values = [0.1 + 0.2, -0.0, INF, '7', "\xFF", false, new Bytes("\xFE"), new Tally(), LogLevel::Warn];
        $bolt = new Scripted();
        $this->iniSet('serialize_precision', '5');
        $bolt->does(fn ($state) => $state[new Bytes("\xFF")] = $values);
        $this->iniSet('serialize_precision', '-1');
        $this->assertSame(serialize([[new Bytes("\xFF"), $values]]), serialize($bolt->saved()));
    }

    public function unsavable()
    {
        return [[fn () => 1], [[STDERR]], [new \SplMinHeap()], [(object) ['inner' => new \SplPriorityQueue()]]];
    }

    /** @dataProvider unsavable */
    public function testWhatCannotBeSavedIsRefusedByKey($value)
    {
        $this->expectException(HookError::class);
        $this->expectExceptionMessage('under the key "odd" cannot be saved');
        (new Scripted())->does(fn ($state) => $state['odd'] = $value);
    }

    public function handles()
    {
        $add = fn ($bolt, $n) => $bolt->kept->add($n);
        $append = fn ($bolt, $n) => $bolt->kept[] = $n;
        return [
            'reference' => [fn () => [], fn ($state, $bolt) => $bolt->kept = &$state['k'], $append],
            'inner reference' => [fn () => [[]], fn ($state, $bolt) => $bolt->kept = &$state['k'][0], $append],
            'object' => [fn () => new Tally(), fn ($state, $bolt) => $bolt->kept = $state['k'], $add],
            'in an array' => [fn () => [1, [new Tally()]], fn ($state, $bolt) => $bolt->kept = $state['k'][1][0], $add],
            'in an object' => [fn () => new Tally(), fn ($state, $bolt) => $bolt->kept = $state['k']->items, $append],
            'queue' => [fn () => new \SplQueue(), fn ($state, $bolt) => $bolt->kept = $state['k'], $append],
        ];
    }

    /** @dataProvider handles */
    public function testAHandleKeptFromPrepareIsSavedAndRolledBack($make, $keep, $change)
    {
        $prepare = function ($state, $bolt) use ($make, $keep) {
            $state['k'] ??= $make();
            $keep($state, $bolt);
        };
        $first = new Scripted($prepare);
        $first->does(fn ($state, $bolt) => $change($bolt, 1));
        $bolt = new Scripted($prepare, $first);
        $bolt->does(fn () => null);
        $bolt->doesThenThrows(fn ($state, $bolt) => $change($bolt, 99));
        $bolt->doesThenThrows(fn ($state) => $state->clear());
        $bolt->does(fn ($state, $bolt) => $change($bolt, 2));

        $plain = new Scripted();
        $array = new \ArrayObject(['k' => $make()]);
        $keep($array, $plain);
        $change($plain, 1);
        $change($plain, 2);
        $this->assertSame(print_r([['k', $array['k']]], true), print_r($bolt->saved(), true));
    }

    public function testAnObjectThatNobodyHoldsRests()
    {
        $bolt = new Scripted();
        $bolt->does(function ($state, $bolt) {
            $state['loop'] = $loop = new \stdClass();
            $loop->self = $loop;
            $bolt->kept = \WeakReference::create($loop);
        });
        $this->assertNull($bolt->kept->get());
    }

    public function testRandomStepsAgreeWithAnArray()
    {
        mt_srand(5);
        $bolt = new Scripted();
        $model = [];
        for ($round = 0; $round < 400; $round++) {
            $steps = array_map(fn () => [mt_rand(0, 4), 'k' . mt_rand(0, 5)], range(0, mt_rand(0, 6)));
            $apply = function (&$map) use ($steps) {
                foreach ($steps as [$kind, $key]) {
                    if ($kind === 0) {
                        unset($map[$key]);
                    } else {
                        $kind < 3 ? $map[$key][] = $kind : ($kind === 3 ? $map[$key] = null : @$map[$key]);
                    }
                }
            };
            if (mt_rand(0, 2) === 0) {
                $bolt->doesThenThrows(fn ($state) => $apply($state));
            } else {
                $bolt->does(fn ($state) => $apply($state));
                $apply($model);
            }
            $this->assertCount(count($model), $bolt->run->state);
            $this->assertEquals($model, array_column($bolt->saved(), 1, 0));
        }
    }
}
