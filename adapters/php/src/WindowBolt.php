<?php

declare(strict_types=1);

namespace Polybolt;

use Polybolt\Internal\Handshake;
use Polybolt\Internal\HostConnection;
use Polybolt\Internal\Time\CountWindows;
use Polybolt\Internal\Time\OpenWindows;
use Polybolt\Internal\Time\SessionWindows;
use Polybolt\Internal\Time\SlicedWindows;
use Polybolt\Internal\Time\TimerService;
use Polybolt\Internal\Time\TimeWindows;
use Polybolt\Internal\WindowHooks;
use Polybolt\Internal\WindowOpener;

/** A bolt that folds its tuples into windows. Set `$window`, and define `start`, `fold` and `result`. */
abstract class WindowBolt extends Bolt implements WindowHooks, WindowOpener
{
    /** The kind and size of the windows. Set it in the constructor or in `prepare`. */
    protected Sliding|Session $window;
    /** The stream on which late tuples are emitted. If it is null, late tuples become dead letters. */
    protected ?string $lateStream = null;
    /** If this is set, a window that has changed also gives an early result, at most once in this many seconds. */
    protected int|float|null $early = null;

    private OpenWindows $windows;

    /** @return mixed A new accumulator. */
    abstract public function start();

    /** @return mixed The accumulator, with the tuple folded in. */
    abstract public function fold(mixed $acc, Tuple $tup);

    /** @return void */
    abstract public function result(Window $window, mixed $acc);

    /** @return mixed The key whose windows the tuple joins. */
    public function key(Tuple $tup)
    {
        return null;
    }

    /** @return mixed One accumulator for two sessions that a tuple has joined, or two slices of a sliding window. */
    public function merge(mixed $earlier, mixed $later)
    {
        throw new \LogicException(get_debug_type($this) . ' does not define merge.');
    }

    final public function process(Tuple $tup): void
    {
        $this->windows->add($tup);
    }

    /**
     * Checks the bolt's window settings, and returns an OpenWindows of the kind that they ask for. It runs after
     * `prepare`, because that hook may set them.
     *
     * @internal
     */
    final public function attachWindows(HostConnection $host, TimerService $service): OpenWindows
    {
        $window = $this->window ?? throw new \LogicException(
            'A WindowBolt must set $this->window, in its constructor or prepare: new Polybolt\Tumbling(60), say.'
        );
        $streams = $host->handshake->context['stream->outputfields'] ?? null;
        if ($this->lateStream !== null && $streams !== null && !isset($streams[$this->lateStream])) {
            throw new \LogicException("The lateStream \"$this->lateStream\" is not declared. Add it to outputs.");
        }
        $shape = $window->shape($service->clock());
        return $this->windows = match ($shape->kind) {
            'count' => new CountWindows($host->store, $service, $this, $shape, $this->early),
            'time' => $shape->length > $shape->every && Handshake::defines($this, 'merge')
                ? new SlicedWindows($host->store, $service, $this, $shape, $this->early, $this->lateStream)
                : new TimeWindows($host->store, $service, $this, $shape, $this->early, $this->lateStream),
            'session' => new SessionWindows($host->store, $service, $this, $shape, $this->early, $this->lateStream),
        };
    }
}
