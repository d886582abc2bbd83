levels: [state]
alone: true
cases:
  - name: one-for-each-key
    rule: T1
    script:
      - tuples: [[[timer, moved, 1], [timer, cancelled, 2], [timer, [k, 1], 3], [timer, postponed, 4]]]
      - tuples: [[[timer, moved, 5], [cancel, cancelled], [cancel, never-set], [timer-after, postponed, 3600]]]
      - send: timers
      - send: timers
      - tuples: [[[size]]]
      - expect: { emits: [[[timer, [k, 1], 3]], [[timer, moved, 5]], [0]], failed: [] }

  - name: timer-in
    rule: T2
    script:
      - tuples: [[]]
      - tuples: [[[timer-after, far, 7200], [timer-after, near, 3600]]]
      - send: heartbeat
      - tuples: [[[timer, overdue, 1]]]
      - send: timers
      - tuples: [[[cancel, near], [cancel, far]]]
      - expect:
          announced: [1, 1]
          syncs:
            - { timer_in: null }
            - &in-an-hour { timer_in: [3500, 3601] }
            - *in-an-hour
            - { timer_in: [0, 0] }
            - *in-an-hour
            - { timer_in: null }

  - name: due-on-the-wall-clock
    rule: T3
    script:
      - tuples: [[[timer, b, 2.5], [timer-after, far, 3600], [timer, a, 1]]]
      - expect: { emits: [] }
      - send: timers
      - expect: { emits: [{ values: [[timer, a, 1]], anchors: null }, { values: [[timer, b, 2.5]], anchors: null }] }
      - tuples: [[[timer-after, soon, 0.05]]]
      - timers: when-due
      - expect: { emitted: [1, 1] }

  - name: event-time
    rule: T4
    testee: event-bolt
    script:
      - wide-tuples: [[[], 5, null], [[], 9.5, null], [[], 7, null]]
      - wide-tuples: [[[[timer, k, 4]], 3, null]]
      - expect: { syncs: [{ event_time: [9.5, 9.5] }, { event_time: [3, 3], timer_in: null }] }

  - name: event-time-less-lateness
    rule: T4
    testee: window-bolt
    conf: { testee.window: { kind: tumbling, length: 10, event_time: true, lateness: 2.5 } }
    script:
      - wide-tuples: [[k, 20, a], [k, 11, b]]
      - expect: { syncs: [{ event_time: [17.5, 17.5] }] }

  - name: watermark
    rule: T5
    testee: event-bolt
    script:
      - wide-tuples: [[[[timer, c, 10.5], [timer, b, 10]], 1, null], [[[timer-after, a, 4]], 3, null]]
      - send: timers
      - watermark: 6.5
      - expect: { emits: [] }
      - watermark: 10
      - expect: { emits: [{ values: [[timer, a, 7]], anchors: null }, { values: [[timer, b, 10]], anchors: null }] }
      - watermark: 10.5
      - expect: { emits: [[[timer, c, 10.5]]] }

  - name: wall-clock-across-a-restore
    rule: T6
    script:
      - tuples: [[[timer, a, 1], [timer, b, 2]]]
      - send: checkpoint
      - tuples: [[[cancel, a], [timer, undone, 3]]]
      - send: timers
      - expect: { emits: [[[timer, b, 2]], [[timer, undone, 3]]] }
      - restore: last
      - send: timers
      - expect: { emits: &both [[[timer, a, 1]], [[timer, b, 2]]], syncs: [{ timer_in: [0, 0] }, { timer_in: null }] }
      - restart: now
      - timers: when-due
      - send: checkpoint
      - expect: { announced: [1, 1], emits: *both, deleted: [2, 2] }
      - restore: earlier
      - timers: when-due
      - expect: { emits: *both }

  - name: event-time-across-a-restore
    rule: T6
    testee: event-bolt
    script:
      - wide-tuples: [[[[timer, a, 10], [timer, b, 20], [timer, c, 30]], 1, null]]
      - watermark: 10
      - send: checkpoint
      - watermark: 30
      - expect: { emitted: [3, 3] }
      - restore: last
      - watermark: 20
      - expect: { emits: [[[timer, b, 20]]] }
      - restart: now
      - watermark: 30
      - expect: { emits: [[[timer, b, 20]], [[timer, c, 30]]] }

  - name: event-time-timers-at-the-end
    rule: T7
    testee: event-bolt
    script:
      - wide-tuples: [[[[timer, b, 4000000000], [timer, a, 10]], 1, null]]
      - send: finish
      - expect: { emits: [[[timer, a, 10]], [[timer, b, 4000000000]]] }

  - name: wall-clock-timers-at-the-end
    rule: T7
    script:
      - tuples: [[[timer, b, 4000000001], [timer, a, 4000000000], [timer, cancelled, 4000000000], [cancel, cancelled]]]
      - send: finish
      - expect:
          emits:
            [{ values: [[timer, a, 4000000000]], anchors: null }, { values: [[timer, b, 4000000001]], anchors: null }]
          syncs: [{ timer_in: [1, 4000000000] }, { timer_in: null }]

  - name: timers-before-the-finish-hook
    rule: T7
    testee: manual-bolt
    conf: { testee.finish: [[emit, default, [finish]]] }
    script:
      - tuples: [[[timer, a, 4000000000], [ack]]]
      - send: finish
      - expect: { emits: [[[timer, a, 4000000000]], [finish]], acked: [1] }

  - name: event-bolt-says-so
    rule: T8
    testee: event-bolt
    handshake: {}
    script: &says-so
      - expect: { reply: [{ hooks: [finish] }], announced: [1, 1] }

  - name: window-bolt-says-so
    rule: T8
    testee: window-bolt
    handshake: {}
    conf: { testee.window: { kind: tumbling, count: 2 } }
    script: *says-so

  - name: refused-without-the-level
    rule: T9
    testee: window-bolt
    handshake: { offer: { features: [] }, only: true }
    conf: { testee.window: { kind: tumbling, length: 10 } }
    script:
      - send: prepare
      - expect: { syncs: [{ error: "" }] }

  - name: timer-raises-without-the-level
    rule: T9
    handshake: { offer: { features: [] } }
    script:
      - tuples: [[[timer, a, 1]]]
      - expect: { failed: [1] }

  - name: after-from-a-tick
    rule: T10
    testee: event-bolt
    conf: { testee.tick: [[timer-after, k, 10]] }
    script:
      - wide-tuples: [[[], 107, null]]
      - send: tick
      - expect: { syncs: [{ error: null }, { error: after }] }
      - watermark: 100
      - send: tick
      - watermark: 200
      - expect: { emits: [[[timer, k, 110]]] }

  - name: after-from-an-early-result
    rule: T10
    testee: timer-window-bolt
    conf: { testee.window: { kind: tumbling, length: 100, event_time: true, early: 0.01, timer_after: 5 } }
    script:
      - watermark: 20
      - wide-tuples: [[k, 30, a]]
      - timers: when-due
      - watermark: 25
      - expect: { emits: [[[k, 0, 100, false, [a]]], [[timer, result, 25]]] }

  - name: whole-microseconds
    rule: T11
    testee: event-bolt
    script:
      - wide-tuples: [[[[timer-after, sum, 0.2], [timer-after, past, -1.1], [timer, exact, 0.5000004]], 0.1, null]]
      - expect: { failed: [] }
      - wide-tuples: [[[], 0.0000025, null]]
      - watermark: 0.5
      - expect:
          emits: [[[timer, past, -1]], [[timer, sum, 0.3]], [[timer, exact, 0.5000004]]]
          syncs: [{ event_time: [0.000003, 0.000003] }, { error: null }]

  - name: event-time-in-nanoseconds
    rule: T12
    testee: window-bolt
    conf: { testee.window: { kind: tumbling, length: 60, event_time: true } }
    script:
      - wide-tuples: [[k, 1700000000000000000, a], [k, -4000000000000, b], [k, 5, c]]
      - expect:
          failed: [{ id: 1, error: ["1700000000000000000", microseconds, nanoseconds] }, 2]
          acked: [3]
          syncs: [{ event_time: [5, 5] }]

  - name: saved-timers-need-their-hook
    rule: T13
    script:
      - tuples: [[[timer, k, 4000000000]]]
      - send: checkpoint
      - expect: {}
      - restart-with: { testee: window-bolt, conf: { testee.window: { kind: tumbling, count: 2 } } }
      - expect: { syncs: [{}, {}, { error: [timers, --fresh] }] }

  - name: saved-windows-need-a-window-bolt
    rule: T13
    testee: window-bolt
    conf: { testee.window: { kind: tumbling, count: 2 } }
    script:
      - wide-tuples: [[k, null, a]]
      - send: checkpoint
      - expect: {}
      - restart-with: { testee: bolt }
      - expect: { syncs: [{}, {}, { error: [windows, --fresh] }] }
