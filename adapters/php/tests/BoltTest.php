<?php

declare(strict_types=1);

namespace Polybolt\Tests;

use PHPUnit\Framework\TestCase;

final class BoltTest extends TestCase
{
    private const HOLDER = <<<'PHP'
        protected bool $autoAck = false;
        private array $held = [];
        public function process($tup) {
            $this->held[] = $tup;
            if ($tup['in'] !== 'hold') {
                $held = array_splice($this->held, 0);
                $this->emit([count($held)], anchors: $held);
                array_map($this->ack(...), $held);
                $tup['in'] === 'throw' && $this->emit(['dropped']);
                $tup['in'] === 'throw' && throw new Exception('too late');
            }
        }
        PHP;

    public function protocols()
    {
        return Child::PROTOCOLS;
    }

    /** @dataProvider protocols */
    public function testEmitsAreAnchoredAndInputsAcked($protocol)
    {
        $child = Child::processing('foreach (explode(" ", $tup["in"]) as $word) $this->emit([$word]);', $protocol);
        $said = $child->feed('a b', 'é');
        $this->assertSame(['a', 'b', 'é'], $said->values);
        $this->assertSame([[1], [1], [2]], $said->anchors);
        $this->assertSame([1, 2], $said->acked);
        $this->assertFileExists("$child->folder/{$child->reply['pid']}");
    }

    /** @dataProvider protocols */
    public function testAThrowDropsTheEmitsAndFailsOnlyThatInput($protocol)
    {
        $said = Child::processing('$this->emit([$tup[0]]); intdiv(1, $tup[0]);', $protocol)->feed(1, 0, 2);
        $this->assertSame([[1, 2], [1, 3], [2]], [$said->values, $said->acked, $said->failed]);
        $this->assertStringMatchesFormat(
            "DivisionByZeroError: Division by zero\n  at %s/component.php:3)%A",
            $said->errors,
        );
        $this->assertStringNotContainsString('/src/', $said->errors);
    }

    /** @dataProvider protocols */
    public function testSettlingByHandIsNeverRepeated($protocol)
    {
        $said = Child::processing('foreach ($tup[0] as $verb) $this->$verb($tup);', $protocol)
            ->feed(['ack'], ['fail'], [], ['ack', 'ack'], ['fail', 'ack']);
        $this->assertSame([[1, 3, 4], [2, 5], ''], [$said->acked, $said->failed, $said->errors]);
        $this->assertCount(1, $said->logs);
    }

    /** @dataProvider protocols */
    public function testHeldTuplesAreAnchoredAndAckedLater($protocol)
    {
        $child = Child::of('Bolt', self::HOLDER, $protocol);
        $this->assertSame([], $child->feed('hold', 'hold')->acked);
        $said = $child->feed('go');
        $this->assertSame([[3], [[1, 2, 3]], [1, 2, 3]], [$said->values, $said->anchors, $said->acked]);
    }

    /** @dataProvider protocols */
    public function testAnAckAndTheEmitsBeforeItOutliveAThrow($protocol)
    {
        $said = Child::of('Bolt', self::HOLDER, $protocol)->feed('hold', 'throw');
        $this->assertSame([[2], [1, 2], []], [$said->values, $said->acked, $said->failed]);
        $this->assertStringContainsString('too late', $said->errors);
    }

    /** @dataProvider protocols */
    public function testWhatBefallsOneInputLeavesTheEmitsOfTheEarlierOnesAlone($protocol)
    {
        $said = Child::processing('
            $this->emit([$tup[0], 1]);
            try {
                $tup[0] === "refused" && $this->emit(["half a row", STDERR]);
            } catch (Polybolt\EmitError) {
            }
            $tup[0] === "acked" && $this->ack($tup);
            $this->emit([$tup[0], 2]);
            in_array($tup[0], ["acked", "thrown"]) && throw new Exception();
        ', $protocol, fields: ['name', 'n'])->feed('a', 'thrown', 'refused', 'acked', 'b');
        $this->assertSame(['a', 1, 'a', 2, 'refused', 1, 'refused', 2, 'acked', 1, 'b', 1, 'b', 2], $said->values);
        $this->assertSame([[1], [1], [3], [3], [4], [5], [5]], $said->anchors);
        $this->assertSame([[1, 3, 4, 5], [2]], [$said->acked, $said->failed]);
    }

    /** @dataProvider protocols */
    public function testEmitsWithAndWithoutOptionsKeepTheirOrder($protocol)
    {
        $said = Child::processing('
            $this->emit([1]);
            if ($tup[0]) $this->emit([2], anchors: []);
            $this->emit([3]);
        ', $protocol)->feed(false, true, false);
        $this->assertSame([1, 3, 1, 2, 3, 1, 3], $said->values);
        $this->assertSame([[1], [1], [2], [], [2], [3], [3]], $said->anchors);
    }

    /** @dataProvider protocols */
    public function testTaskIdsMayComeAfterOtherRequests($protocol)
    {
        $child = Child::processing('$this->emit([$tup[0] ? $this->emit([0], needTaskIds: true) : 9]);', $protocol);
        $child->sendTuples(true);
        $child->sendTuples(false);
        $this->assertTrue($child->receive()['need_task_ids']);
        $child->send($protocol === 'classic' ? [4, 7] : ['command' => 'task_ids', 'tasks' => [4, 7]]);
        $this->assertSame([[4, 7]], (new Transcript($child->untilSync()))->values);
        $this->assertSame([9], (new Transcript($child->untilSync()))->values);
    }

    /** @dataProvider protocols */
    public function testDirectEmitOnANamedStream($protocol)
    {
        [$emit] = Child::processing('$this->emit([1, 2], stream: "pairs", directTask: 5);', $protocol)
            ->feed(0)->messages;
        $this->assertSame(['pairs', 5], [$emit['stream'], $emit['task']]);
    }

    /** @dataProvider protocols */
    public function testLogsAndMetrics($protocol)
    {
        $child = Child::processing(
            '$this->log("caf\xE9", Polybolt\LogLevel::Warn); $this->reportMetric("hits", 2);',
            $protocol,
        );
        $this->assertSame([
            ['command' => 'log', 'msg' => "caf\u{FFFD}", 'level' => 3],
            ['command' => 'metrics', 'name' => 'hits', 'params' => 2],
        ], array_slice($child->feed(0)->messages, 0, 2));
    }

    public function testATupleKnowsItsFieldsAndOrigin()
    {
        $child = Child::processing('
            $this->emit([[$tup["right"], $tup->values, isset($tup["right"]), isset($tup["x"]), $tup->id]]);
            $this->emit(["$tup->component $tup->stream $tup->task"]);
            if ($tup["left"] === 3) $tup["rihgt"];
        ');
        $origin = ['comp' => 'source', 'stream' => 'pairs', 'task' => 2];
        $said = new Transcript($child->ask('tuples', ...$origin, id: 7, count: 3, values: [1, 'a', 2, null, 3, 'c']));
        $this->assertSame(
            [['a', [1, 'a'], true, false, 7], 'source pairs 2', [null, [2, null], false, false, 8], 'source pairs 2'],
            $said->values,
        );
        $this->assertStringContainsString('no field "rihgt". Its fields are: left, right.', $said->errors);
    }

    public function testHooksWithNoInput()
    {
        $child = Child::of('Bolt', '
            public function process($tup) { $this->state[$tup[0]] = true; }
            public function processTick() { $this->emit(["lost"]); throw new Exception("bad tick"); }
            public function finish(): void { $this->emit([count($this->state)]); }
        ');
        $this->assertSame(['finish'], $child->reply['polybolt']['hooks']);
        $tick = new Transcript($child->ask('tick'));
        $this->assertSame([], $tick->values);
        $this->assertStringContainsString('bad tick', $tick->errors);
        $this->assertSame([['command' => 'sync']], $child->ask('unheard-of'));
        $this->assertContains(['command' => 'sync', 'stateful' => true], $child->feed('a', 'b')->messages);
        $finish = new Transcript($child->ask('finish'));
        $this->assertSame([[2], [null]], [$finish->values, $finish->anchors]);
    }

    public function testAClassicTickAnchorsItsEmitsAndIsAcked()
    {
        $child = Child::of('Bolt', '
            public function prepare($conf, $context) { $this->state["conf"] = $conf; }
            public function process($tup) {}
            public function processTick() { $this->emit([array_values($this->state["conf"])]); }
        ', 'classic');
        $child->send(['id' => '-9', 'comp' => '__system', 'stream' => '__tick', 'task' => -1, 'tuple' => [5]]);
        $said = $child->feed();
        $this->assertSame([[['hello', []]], [[-9]], [-9]], [$said->values, $said->anchors, $said->acked]);
        $this->assertFalse($said->messages[0]['need_task_ids']);
    }

    public function testASlowBatchReportsAsItGoes()
    {
        $child = Child::processing('usleep(101_000);');
        $this->assertSame([[1, 1], [2, 1]], array_column($child->feed(0, 0)->messages, 'ids'));
        $child = Child::of('Bolt', 'protected bool $autoAck = false; public function process($t) { usleep(101_000); }');
        $this->assertSame(['progress', 'sync'], array_column($child->feed(0)->messages, 'command'));
    }

    public function testManyOrLargeEmitsAreSplitWithTheirAnchors()
    {
        $child = Child::processing('for ($n = 0; $n < $tup[0]; $n++) $this->emit([$n]);', 'msgpack');
        $said = $child->feed(3, 70_000, 2);
        $this->assertLessThan(70_000, max(array_column($said->messages, 'count')));
        $this->assertTrue([0, 1, 2, ...range(0, 69_999), 0, 1] === $said->values);
        $this->assertSame([1 => 3, 2 => 70_000, 3 => 2], array_count_values(array_merge(...$said->anchors)));

        $child = Child::processing('foreach ([1, 2, 3] as $n) $this->emit([str_repeat("$n", 3 << 20)]);', 'msgpack');
        $said = $child->feed(0);
        $this->assertSame([1, 1, 1], array_column($said->messages, 'count'));
        $this->assertSame([[1], [1], [1]], $said->anchors);
    }
}
