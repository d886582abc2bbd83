<?php

declare(strict_types=1);

namespace Polybolt\Tests;

use PHPUnit\Framework\TestCase;

final class ValuesTest extends TestCase
{
    private const ECHO = '$this->emit($tup->values);';

    public function protocols()
    {
        return Child::PROTOCOLS;
    }

    /** @dataProvider protocols */
    public function testValuesComeBackExactWhateverThePrecisionSetting($protocol)
    {
        $values = [
            null, true, PHP_INT_MAX, PHP_INT_MIN, 1.0, -0.0, 0.1 + 0.2, 1e300, '', "é😀\0\nend\n", '\\"": NaN \\', [],
            ['b' => [1, [null]], 'a' => 2],
            self::escape('bytes', '/wA='),
            [self::escape('map', ['$polybolt', 1])],
        ];
        $said = Child::processing(self::ECHO, $protocol, ['serialize_precision' => 5])->feed(...$values);
        $this->assertSame(var_export($values, true), var_export($said->values, true));
    }

    /** @dataProvider protocols */
    public function testWhatAComponentSees($protocol)
    {
        $said = Child::processing('$this->emit([serialize($tup[0])]);', $protocol)->feed(
            self::escape('float', '-Infinity'),
            self::escape('int', '9223372036854775807'),
            self::escape('bytes', 'aGk='),
            self::escape('map', ['', 1]),
            self::escape('map', []),
        );
        $this->assertSame([
            'd:-INF;',
            'i:9223372036854775807;',
            'O:14:"Polybolt\Bytes":1:{s:4:"data";s:2:"hi";}',
            'a:1:{s:0:"";i:1;}',
            "O:12:\"Polybolt\\Map\":1:{s:21:\"\0Polybolt\\Map\0entries\";a:0:{}}",
        ], $said->values);
    }

    public function testClassicReadsWhatJsonDecodeWouldAlter()
    {
        $child = Child::processing(self::ECHO, 'classic');
        $child->write('{"id":"1","comp":"source","stream":"default","task":2,"tuple":'
            . '[[{},{"0":1},{"\u0000a" :[]},NaN,0.12345678901234567890123]]}' . "\r\nend\r\n");
        $child->receive();
        $this->assertStringContainsString(
            '[[{},{"0":1},{"\u0000a":[]},{"$polybolt":["float","NaN"]},0.12345678901234568]]',
            $child->frame,
        );
        $this->assertSame('ack', $child->receive()['command']);

        $child->write('{"id":"2","comp":"source","stream":"default","task":2,"tuple":'
            . "[9223372036854775808]}\nend\n");
        $said = $child->feed();
        $this->assertSame([2], $said->failed);
        $this->assertStringContainsString('Field "in"', $said->errors);
    }

    public function testAnOversizedIntegerFailsOnlyItsTuple()
    {
        $said = Child::processing(self::ECHO, 'msgpack')->feed(1, self::escape('int', '18446744073709551615'), 3);
        $this->assertSame([[1, 3], [1, 3], [2]], [$said->values, $said->acked, $said->failed]);
    }

    public function testAMapStaysAMapUnderMsgpack()
    {
        $maps = [self::escape('map', []), self::escape('map', ['0', 'a']), self::escape('map', ['2', 'a'])];
        $this->assertSame($maps, Child::processing(self::ECHO, 'msgpack')->feed(...$maps)->values);
    }

    public function testJsonEscapesWhatItFindsAfterEmitReturned()
    {
        $said = Child::processing('$this->emit([INF]); $this->emit(["\xFF"]); $this->emit(["fine"]);')->feed(0);
        $this->assertSame(self::escape('float', 'Infinity'), $said->values[0]);
        $this->assertSame(['refused', 'fine'], [$said->values[1]['$polybolt'][0], $said->values[2]]);
    }

    /** @dataProvider protocols */
    public function testAValueIsSentAsItWas($protocol)
    {
        $said = Child::processing('
            $text = "before";
            $map = new Polybolt\Map(["key" => $text]);
            $this->emit([&$text]);
            $this->emit([[&$text, $map]]);
            $map["key"] = $text = "after";
        ', $protocol)->feed(0);
        $this->assertSame(['before', ['before', ['key' => 'before']]], $said->values);
    }

    /** @dataProvider protocols */
    public function testABadEmitThrowsAndSendsNothing($protocol)
    {
        $said = Child::processing('
            $loop = [];
            $loop[] = &$loop;
            $emits = [
                [[1, 2]], [[1], "typo"], [[3 => 1]], [[[new DateTime()]]], [[1, ["\xFF"]], "pairs"], [[$loop]],
            ];
            foreach ($emits as $arguments) {
                try { $this->emit(...$arguments); } catch (Polybolt\EmitError $e) { $this->log($e->getMessage()); }
            }
        ', $protocol)->feed(0);
        $this->assertSame([], $said->values);
        $this->assertStringMatchesFormat(<<<'TEXT'
            Component "subject" cannot emit on stream "default": it got 2 value(s) for the 1 field(s) [out].
            Component "subject" cannot emit on stream "typo": it is not declared; %s (declared: default, pairs).
            Component "subject" cannot emit on stream "default": the values must be a list%s
            Component "subject" cannot emit on stream "default": field "out" holds a DateTime %s
            Component "subject" cannot emit on stream "pairs": field "right" holds a string that is not UTF-8 %s
            Component "subject" cannot emit on stream "default": field "out" holds a value nested more than 100 deep.
            TEXT, implode("\n", $said->logs));
    }

    public function testARowThatFailsHalfwayLeavesNoValueBehind()
    {
        $said = Child::processing('
            $this->emit([1, 2]);
            try { $this->emit([3, STDERR]); } catch (Polybolt\EmitError $e) { $this->log($e->getMessage()); }
            $this->emit([null, 6]);
        ', fields: ['a', 'b'])->feed(0);
        $this->assertSame([[1, 2, null, 6], [[1], [1]]], [$said->values, $said->anchors]);
        $this->assertStringContainsString('field "b" holds a resource', $said->logs[0]);
    }

    private static function escape(string $kind, $content): array
    {
        return ['$polybolt' => [$kind, $content]];
    }
}
