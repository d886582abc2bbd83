<?php

declare(strict_types=1);

namespace Polybolt\Tests;

use PHPUnit\Framework\TestCase;

final class ImportsTest extends TestCase
{
    public function testNoClassesOfTheAdapterNameEachOther()
    {
        $folder = dirname(__DIR__) . '/src';
        $sources = [];
        foreach (glob("$folder/{,*/,*/*/}*.php", GLOB_BRACE) as $file) {
            $sources['Polybolt' . strtr(substr($file, strlen($folder), -4), '/', '\\')] = file_get_contents($file);
        }
        $this->assertArrayHasKey('Polybolt\Internal\Time\Schedule', $sources);
        $this->assertSame([], self::classesInCircles($sources));
    }

    public function testACircleIsFound()
    {
        $this->assertSame(['N\A', 'N\B', 'M\C'], self::classesInCircles([
            'N\A' => '<?php namespace N; class A extends B {}',
            'N\B' => '<?php namespace N; use M\C; class B { function c(): C {} }',
            'M\C' => '<?php namespace M; class C { const A = \N\A::class; }',
            'M\D' => '<?php namespace M; class D extends C {}',
        ]));
    }

    /** Takes the source of each class, and returns the classes from which a chain of names leads back to them. */
    private static function classesInCircles(array $sources): array
    {
        $named = [];
        foreach ($sources as $class => $source) {
            $namespace = substr($class, 0, strrpos($class, '\\'));
            $names = [];
            $previous = null;
            foreach (\PhpToken::tokenize($source) as $token) {
                if ($token->is([T_STRING, T_NAME_QUALIFIED, T_NAME_FULLY_QUALIFIED]) && !$previous->is(T_NAMESPACE)) {
                    array_push($names, ltrim($token->text, '\\'), "$namespace\\$token->text");
                }
                $previous = $token->isIgnorable() ? $previous : $token;
            }
            $named[$class] = array_diff(array_intersect(array_keys($sources), $names), [$class]);
        }
        return array_values(array_filter(array_keys($named), static function (string $class) use ($named): bool {
            for ($reached = array_values($named[$class]), $at = 0; $at < count($reached); $at++) {
                array_push($reached, ...array_diff($named[$reached[$at]], $reached));
            }
            return in_array($class, $reached, true);
        }));
    }
}
