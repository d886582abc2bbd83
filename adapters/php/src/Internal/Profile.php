<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * Adds up the time spent in the component's code (`user`), in encoding and decoding (`codec`), and in `waiting`. Every
 * moment counts for exactly one of these activities.
 */
final class Profile
{
    /**
     * The nanoseconds spent so far on each activity.
     *
     * @var array<string, int>
     */
    private array $totals = ['user' => 0, 'codec' => 0, 'waiting' => 0];
    private string $activity = 'user';
    private int $since;

    public function __construct()
    {
        $this->since = hrtime(true);
    }

    /** @param 'user'|'codec'|'waiting' $activity */
    public function enter(string $activity): void
    {
        $now = hrtime(true);
        $this->totals[$this->activity] += $now - $this->since;
        $this->activity = $activity;
        $this->since = $now;
    }

    /** @return array{user: float, codec: float} */
    public function seconds(): array
    {
        $this->enter($this->activity);
        return ['user' => $this->totals['user'] / 1e9, 'codec' => $this->totals['codec'] / 1e9];
    }
}
