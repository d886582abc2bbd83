<?php

/** The program through which `polybolt conform` drives this adapter: see protocol/testee.md. */

declare(strict_types=1);

use Polybolt\Batch;
use Polybolt\Bolt;
use Polybolt\Bytes;
use Polybolt\LogLevel;
use Polybolt\Map;
use Polybolt\Session;
use Polybolt\Sliding;
use Polybolt\Spout;
use Polybolt\Tumbling;
use Polybolt\Tuple;
use Polybolt\Wait;
use Polybolt\Window;
use Polybolt\WindowBolt;

require __DIR__ . '/../polybolt.php';

/** @return list<mixed> */
function describe(mixed $value): array
{
    if ($value instanceof Map || (is_array($value) && !array_is_list($value))) {
        $description = ['map'];
        foreach ($value as $key => $item) {
            array_push($description, bin2hex($key), describe($item));
        }
        return $description;
    }
    return match (true) {
        $value === null => ['null'],
        is_bool($value) => ['bool', $value ? 'true' : 'false'],
        is_int($value) => ['int', (string) $value],
        is_float($value) => ['float', bin2hex(pack('E', $value))],
        is_string($value) => ['text', bin2hex($value)],
        $value instanceof Bytes => ['bytes', bin2hex($value->data)],
        is_array($value) => ['list', ...array_map(describe(...), $value)],
    };
}

/** @param list<mixed> $description */
function build(array $description): mixed
{
    $kind = array_shift($description);
    if ($kind === 'map') {
        $map = new Map();
        foreach (array_chunk($description, 2) as [$key, $item]) {
            $map[hex2bin($key)] = build($item);
        }
        return $map;
    }
    return match ($kind) {
        'null' => null,
        'bool' => $description[0] === 'true',
        'int' => (int) $description[0],
        'float' => unpack('E', hex2bin($description[0]))[1],
        'text' => hex2bin($description[0]),
        'bytes' => new Bytes(hex2bin($description[0])),
        'list' => array_map(build(...), $description),
    };
}

/** The hooks and test steps that spouts and bolts share. A step is an action that a conformance case asks for. */
trait RunsSteps
{
    /** @var array<string, mixed> */
    protected array $conf;
    /** @var array<string, mixed> */
    private array $context;

    public function prepare(array $conf, array $context): void
    {
        $this->conf = $conf;
        $this->context = $context;
        $this->runHook('prepare');
    }

    public function close(): void
    {
        $this->runHook('close');
    }

    protected function runHook(string $hook): void
    {
        $this->runSteps($this->conf["testee.$hook"] ?? []);
    }

    /** @param list<list<mixed>> $steps */
    protected function runSteps(array $steps, ?Tuple $input = null): void
    {
        foreach ($steps as $step) {
            $this->runStep(array_shift($step), $step, $input);
        }
    }

    /** @param list<mixed> $args */
    private function runSharedStep(string $name, array $args): void
    {
        match ($name) {
            'emit' => $args[0] === 'default' ? $this->emit($args[1]) : $this->emit($args[1], stream: $args[0]),
            'emit-named' => $this->emit($args[1], stream: $args[0]),
            'direct' => $this->emit($args[1], stream: $args[0], directTask: $args[2]),
            'task-ids' => $this->emit([$this->emit($args, needTaskIds: true)]),
            'describe' => $this->emit([describe($args[0])]),
            'build' => $this->emit([build($args[0])]),
            'conf' => $this->emit([$this->conf[$args[0]]]),
            'whoami' => $this->emit([[$this->context['componentid'], $this->context['taskid']]]),
            'log' => $this->log($args[1], LogLevel::from($args[0])),
            'metric' => $this->reportMetric(...$args),
            'raise' => throw new RuntimeException($args[0]),
            'exit' => exit($args[0]),
            'print' => print($args[0]),
            'stderr' => fwrite(STDERR, $args[0]),
            'shell' => proc_close(proc_open(['sh', '-c', $args[0]], [], $pipes)),
            'sleep' => Wait::seconds($args[0] / 1000),
            'count' => $this->emitNumbers($args[0]),
            'mutate' => $this->emitThenMutate(),
            'foreign' => $this->emit([new DateTimeImmutable()]),
            'state' => $this->state['used'] = true,
            'set' => $this->state[$args[0]] = $args[1],
            'delete' => $this->state->offsetUnset($args[0]),
            'get' => $this->emit([$this->state[$args[0]] ?? null]),
            'append' => $this->state[$args[0]][] = $args[1],
            'size' => $this->emit([count($this->state)]),
            'count-day' => $this->state[['day', new DateTimeImmutable("$args[0] UTC")]]++,
            'days' => $this->emitDays(),
        };
    }

    private function emitDays(): void
    {
        $days = array_map(fn (array $key) => [$key[1]->format('Y-m-d'), $this->state[$key]], $this->state->keys());
        sort($days);
        $this->emit([$days]);
    }

    private function emitNumbers(int $count): void
    {
        for ($number = 0; $number < $count; $number++) {
            $this->emit([$number]);
        }
    }

    private function emitThenMutate(): void
    {
        $item = 'before';
        $this->emit([[&$item]]);
        $item = 'after';
    }
}

abstract class SteppingBolt extends Bolt
{
    use RunsSteps;

    /** @var list<Tuple> */
    private array $held = [];

    public function processTick(): void
    {
        $this->runHook('tick');
    }

    public function onTimer(mixed $key, int|float $time): void
    {
        $this->emit([['timer', $key, $time]]);
    }

    /** Returns false, so that a host without timers accepts this bolt. Only some conformance cases set a timer. */
    protected function usesTimers(array $conf): bool
    {
        return false;
    }

    /** @param list<mixed> $args */
    private function runStep(string $name, array $args, ?Tuple $input): void
    {
        match ($name) {
            'timer' => $this->setTimer($args[0], at: $args[1]),
            'timer-after' => $this->setTimer($args[0], after: $args[1]),
            'cancel' => $this->cancelTimer($args[0]),
            'untracked' => $this->emit($args, anchors: []),
            'input' => $this->emitInput($input),
            'ack' => $this->ack($input),
            'fail' => $this->fail($input),
            'hold' => $this->held[] = $input,
            'emit-held' => $this->emit($args, anchors: $this->held),
            'ack-held' => array_map($this->ack(...), array_splice($this->held, 0)),
            'fail-held' => array_map($this->fail(...), array_splice($this->held, 0)),
            default => $this->runSharedStep($name, $args),
        };
    }

    private function emitInput(Tuple $tup): void
    {
        $this->emit([[$tup->component, $tup->stream, $tup->task, array_slice($tup->values, 1)]]);
    }
}

class TesteeBolt extends SteppingBolt
{
    public function process(Tuple $tup): void
    {
        $this->runSteps($tup[0], $tup);
    }
}

final class EventBolt extends TesteeBolt
{
    public function eventTime(Tuple $tup): mixed
    {
        return $tup[1];
    }
}

class ManyBolt extends SteppingBolt
{
    public function processMany(Batch $batch): void
    {
        $this->emit([count($batch)]);
        foreach ($batch as $tup) {
            $this->runSteps($tup[0], $tup);
        }
        if (isset($this->conf['testee.column'])) {
            $this->emitColumns([$batch->column($this->conf['testee.column'])]);
        }
    }
}

final class EventManyBolt extends ManyBolt
{
    public function eventTime(Tuple $tup): mixed
    {
        return $tup[1];
    }
}

final class ManualBolt extends TesteeBolt
{
    protected bool $autoAck = false;

    public function flush(): void
    {
        $this->runHook('flush');
    }

    public function finish(): void
    {
        $this->runHook('finish');
    }
}

class NoMergeWindowBolt extends WindowBolt
{
    private int $resultSleep;

    public function prepare(array $conf, array $context): void
    {
        $given = $conf['testee.window'];
        $this->window = match ($given['kind']) {
            'tumbling' => new Tumbling($given['length'] ?? null, $given['count'] ?? null),
            'sliding' => new Sliding($given['length'] ?? null, $given['every'], $given['count'] ?? null),
            'session' => new Session($given['gap']),
        };
        $this->lateness = $given['lateness'] ?? 0;
        $this->lateStream = $given['late_stream'] ?? null;
        $this->early = $given['early'] ?? null;
        $this->resultSleep = $given['result_sleep'] ?? 0;
    }

    public function key(Tuple $tup): mixed
    {
        return $tup[0];
    }

    public function eventTime(Tuple $tup): mixed
    {
        return $tup[1];
    }

    /** @return list<mixed> */
    public function start(): array
    {
        return [];
    }

    /** @return list<mixed>|null */
    public function fold(mixed $acc, Tuple $tup): ?array
    {
        if ($tup[2] === 'fold-raises') {
            throw new RuntimeException('fold-raises');
        }
        $acc[] = $tup[2];
        return $tup[2] === 'fold-returns-nothing' ? null : $acc;
    }

    public function result(Window $window, mixed $acc): void
    {
        if ($this->resultSleep > 0) {
            usleep($this->resultSleep * 1000);
        }
        $this->emit([[$window->key, $window->start, $window->end, $window->final, $acc]]);
    }

    protected function usesEventTime(array $conf): bool
    {
        return $conf['testee.window']['event_time'] ?? false;
    }
}

class ListingWindowBolt extends NoMergeWindowBolt
{
    /** @return list<mixed>|null */
    public function merge(mixed $earlier, mixed $later): ?array
    {
        return in_array('merge-returns-nothing', $later, true) ? null : [...$earlier, ...$later];
    }
}

final class TimerWindowBolt extends ListingWindowBolt
{
    private int|float $timerAfter;

    public function prepare(array $conf, array $context): void
    {
        parent::prepare($conf, $context);
        $this->timerAfter = $conf['testee.window']['timer_after'];
    }

    public function result(Window $window, mixed $acc): void
    {
        parent::result($window, $acc);
        $this->setTimer('result', after: $this->timerAfter);
    }

    public function onTimer(mixed $key, int|float $time): void
    {
        $this->emit([['timer', $key, $time]]);
    }
}

class TesteeSpout extends Spout
{
    use RunsSteps;

    private int $calls = 0;

    public function nextTuple(): void
    {
        $this->runSteps($this->conf['testee.next'][$this->calls++] ?? []);
    }

    public function activate(): void
    {
        $this->runHook('activate');
    }

    public function deactivate(): void
    {
        $this->runHook('deactivate');
    }

    /** @param list<mixed> $args */
    private function runStep(string $name, array $args): void
    {
        match ($name) {
            'untracked' => $this->emit($args, tracked: false),
            'emit-id' => $this->emit([$args[1]], id: $args[0]),
            'done' => $this->done(),
            'wait' => $this->waiting(fn () => usleep((int) $args[0] * 1000)),
            default => $this->runSharedStep($name, $args),
        };
    }
}

final class ReliableSpout extends TesteeSpout
{
    public function ack(mixed $id): void
    {
        $this->emit([['ack', $id]], tracked: false);
        $this->runHook('ack');
    }

    public function fail(mixed $id): void
    {
        $this->emit([['fail', $id]], tracked: false);
        $this->runHook('fail');
    }
}

match (end($argv)) {
    'declare' => print(json_encode([
        'levels' => ['classic', 'batch', 'state', 'event-time', ...(extension_loaded('msgpack') ? ['msgpack'] : [])],
        'lacks' => extension_loaded('pcntl') ? [] : ['signals'],
    ]) . "\n"),
    'bolt' => (new TesteeBolt())->run(),
    'manual-bolt' => (new ManualBolt())->run(),
    'event-bolt' => (new EventBolt())->run(),
    'many-bolt' => (new ManyBolt())->run(),
    'event-many-bolt' => (new EventManyBolt())->run(),
    'no-merge-window-bolt' => (new NoMergeWindowBolt())->run(),
    'window-bolt' => (new ListingWindowBolt())->run(),
    'timer-window-bolt' => (new TimerWindowBolt())->run(),
    'spout' => (new TesteeSpout())->run(),
    'reliable-spout' => (new ReliableSpout())->run(),
};
