<?php

use Polybolt\{Bolt, Bytes, Map, Session, Sliding, Spout, Tumbling, Tuple, Window, WindowBolt};

require 'polybolt.php';

final class Account
{
    public function __construct(private string $owner, public float $balance)
    {
    }
}

enum Suit
{
    case Hearts;
}

function sampleKeys(): array
{
    return ['word', '', 'żółw 🐢', '7', 7, PHP_INT_MIN, 2.5, true, new Bytes("\x00\xff"), ['a', 1], [['b'], null]];
}

function sampleValues(): array
{
    return [
        7, PHP_INT_MAX, 1.0, -0.0, 0.1, INF, NAN, true, null, "żółw 🐢\n", "\x00\xff", [1, [2.0]], ['b' => 1, 2 => null],
        (object) ['a' => 1], new Bytes("\x00\xff"), new Map([]), new ArrayObject([1]), Suit::Hearts,
        new DateTimeImmutable('2020-02-29T12:00:00.000005+01:00'), new Account('Ada', 1.5),
    ];
}

function describe(mixed $value): string
{
    return addcslashes(serialize($value), "\x00..\x1f\x7f..\xff");
}

final class Numbers extends Spout
{
    public function nextTuple(): void
    {
        if (($this->state['last'] ?? 0) < (int) getenv('LAST_NUMBER')) {
            $this->emit([++$this->state['last'], new Bytes("\x00\xff")]);
        } elseif (getenv('COMPLETE')) {
            $this->done();
        }
    }
}

final class Ledger extends Bolt
{
    public function process(Tuple $tup): void
    {
        if (getenv('BROKEN') && $tup['amount'] > 3) {
            throw new RangeException('the amount is too large');
        }
        foreach (sampleKeys() as $key) {
            $this->state[$key] = ($this->state[$key] ?? 0) + $tup['amount'];
        }
        $this->emit($tup->values);
    }

    public function finish(): void
    {
        $indexes = array_flip(array_map(describe(...), sampleKeys()));
        foreach ($this->state as $key => $total) {
            $this->emit([$indexes[describe($key)] ?? describe($key), $total], stream: 'totals');
        }
    }
}

final class Values extends Bolt
{
    public function process(Tuple $tup): void
    {
        foreach ($tup['amount'] === 1 ? sampleValues() : [] as $index => $value) {
            $this->state[$index] = $value;
        }
    }

    public function finish(): void
    {
        foreach ($this->state as $index => $value) {
            $this->emit([$index, describe($value) === describe(sampleValues()[$index]) ? 'intact' : describe($value)]);
        }
    }
}

final class Reminders extends Bolt
{
    public function process(Tuple $tup): void
    {
        $tup['at'] === null ? $this->cancelTimer($tup['key']) : $this->setTimer($tup['key'], at: $tup['at']);
    }

    public function onTimer(mixed $key, int|float $time): void
    {
        $this->emit([$key, $time]);
    }
}

final class Deadlines extends Bolt
{
    public function eventTime(Tuple $tup): int|float
    {
        return $tup['time'];
    }

    public function process(Tuple $tup): void
    {
        $this->setTimer([$tup['key'], $tup['id']], after: 30.5);
    }

    public function onTimer(mixed $key, int|float $time): void
    {
        $this->emit([$key, $time]);
    }
}

class Windows extends WindowBolt
{
    public function __construct(protected string $kind)
    {
        $this->window = match ($kind) {
            'tumbling' => new Tumbling(10),
            'sliding' => new Sliding(20, every: 10),
            'session' => new Session(10),
            'tumbling-count' => new Tumbling(count: 3),
            'sliding-count' => new Sliding(count: 4, every: 2),
            'wall-clock' => new Tumbling(4_000_000_000),
        };
    }

    public function key(Tuple $tup): string
    {
        return $tup['key'];
    }

    public function start(): array
    {
        return [];
    }

    public function fold(mixed $acc, Tuple $tup): array
    {
        return [...$acc, $tup['id']];
    }

    public function result(Window $window, mixed $acc): void
    {
        sort($acc);
        $this->emit([$this->kind, $window->key, $acc]);
    }
}

final class EventWindows extends Windows
{
    protected int|float $lateness = 20;
    protected ?string $lateStream = 'late';

    public function eventTime(Tuple $tup): int|float
    {
        return $tup['time'];
    }

    public function merge(mixed $earlier, mixed $later): array
    {
        return [...$earlier, ...$later];
    }

    public function result(Window $window, mixed $acc): void
    {
        sort($acc);
        $this->emit([$this->kind, $window->key, $acc, $window->start, $window->end]);
    }
}

(new $argv[1](...array_slice($argv, 2)))->run();
