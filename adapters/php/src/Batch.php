<?php

declare(strict_types=1);

namespace Polybolt;

use Polybolt\Internal\Inputs;

/**
 * The input of `processMany`: tuples from one stream of one task.
 *
 * @implements \IteratorAggregate<int, Tuple>
 */
final class Batch implements \Countable, \IteratorAggregate
{
    public readonly string $component;
    public readonly string $stream;
    /** @var list<string> */
    public readonly array $fields;

    /** @internal */
    public function __construct(private readonly Inputs $inputs)
    {
        $this->component = $inputs->component;
        $this->stream = $inputs->stream;
        $this->fields = $inputs->fields;
    }

    /**
     * Returns each tuple's value of one field. The field is given by name or position.
     *
     * @return list<mixed>
     */
    public function column(int|string $field): array
    {
        return $this->inputs->column($field);
    }

    public function count(): int
    {
        return $this->inputs->count;
    }

    public function getIterator(): \Generator
    {
        for ($index = 0; $index < $this->inputs->count; ++$index) {
            yield new Tuple($this->inputs, $index);
        }
    }
}
