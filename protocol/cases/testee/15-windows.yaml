# An input is [key, time, value], and a result is [key, start, end, final, values].
levels: [state]
testee: window-bolt
cases:
  - name: tumbling
    rule: W1
    conf: &tumbling { testee.window: { kind: tumbling, length: 10, event_time: true } }
    script:
      - wide-tuples: [[k, 10, a], [k, 9.999999, b], [k, 0, c], [k, -0.5, d], [[other, 1], 45, e], [k, 19, f]]
      - expect: { emits: [], acked: [1, 2, 3, 4, 5, 6] }
      - watermark: 100
      - expect:
          emits:
            - [[k, -10, 0, true, [d]]]
            - [[k, 0, 10, true, [b, c]]]
            - [[k, 10, 20, true, [a, f]]]
            - [[[other, 1], 40, 50, true, [e]]]

  - name: keys-apart
    rule: W1
    conf: *tumbling
    script:
      - wide-tuples: [[1, 1, a], ["1", 2, b], [1, 3, c]]
      - watermark: 10
      - expect:
          either:
            - emits: [&number [[1, 0, 10, true, [a, c]]], &text [["1", 0, 10, true, [b]]]]
            - emits: [*text, *number]

  - name: sliding
    rule: W1
    conf: { testee.window: { kind: sliding, length: 10, every: 4, event_time: true } }
    script:
      - wide-tuples: [[k, 1, a], [k, 6, b], [k, 8, c]]
      - watermark: 100
      - expect:
          emits:
            - [[k, -8, 2, true, [a]]]
            - [[k, -4, 6, true, [a]]]
            - [[k, 0, 10, true, [a, b, c]]]
            - [[k, 4, 14, true, [b, c]]]
            - [[k, 8, 18, true, [c]]]

  - name: tenths-of-a-second
    rule: W2
    conf: { testee.window: { kind: tumbling, length: 0.1, event_time: true } }
    script:
      - wide-tuples: [[k, 0.3, a], [k, 0.7, b], [k, 0.95, c], [k, 1700000000.1, d]]
      - watermark: 0.8
      - expect: { emits: [[[k, 0.3, 0.4, true, [a]]], [[k, 0.7, 0.8, true, [b]]]] }
      - watermark: 1700000000.2
      - expect: { emits: [[[k, 0.9, 1, true, [c]]], [[k, 1700000000.1, 1700000000.2, true, [d]]]] }

  - name: closes-at-its-end
    rule: W3
    conf: *tumbling
    script:
      - wide-tuples: [[x, 25, a], [y, 15, b], [z, 5, c], [z, 1000, d]]
      - watermark: 9.999999
      - expect: { emits: [] }
      - watermark: 10
      - watermark: 10
      - expect: { emits: [{ values: [[z, 0, 10, true, [c]]], anchors: null }] }
      - watermark: 30
      - expect: { emits: [[[y, 10, 20, true, [b]]], [[x, 20, 30, true, [a]]]] }

  - name: closes-on-the-wall-clock
    rule: W3
    conf: { testee.window: { kind: tumbling, length: 0.05 } }
    script:
      - wide-tuples: [[k, null, a]]
      - expect: { emits: [], syncs: [{ event_time: null }] }
      - timers: when-due
      - expect: { emitted: [1, 1], syncs: [{ timer_in: null }] }

  - name: sessions
    rule: W4
    conf: &session { testee.window: { kind: session, gap: 10, event_time: true, late_stream: late } }
    script:
      - wide-tuples: [[k, 20, a], [k, 25, b], [k, 35, c], [k, 18, d], [k, 8, e], [other, 30, f]]
      - watermark: 34
      - expect: { emits: [[[k, 8, 18, true, [e]]]] }
      - watermark: 45
      - expect: { emits: [[[k, 18, 35, true, [a, b, d]]], [[other, 30, 40, true, [f]]], [[k, 35, 45, true, [c]]]] }

  - name: sessions-merge
    rule: W4
    conf: *session
    script:
      - wide-tuples: [[k, 15, later], [k, 0, earlier]]
      - send: checkpoint
      - wide-tuples: [[k, 8, bridge]]
      - watermark: 24
      - expect: { emits: [] }
      - watermark: 25
      - expect: { emits: [[[k, 0, 25, true, [earlier, later, bridge]]]] }

  - name: tumbling-by-count
    rule: W5
    conf: { testee.window: { kind: tumbling, count: 2 } }
    script:
      - wide-tuples: [[k, null, a], [other, null, b], [k, null, c], [k, null, d], [k, null, e]]
      - expect:
          # The second window is numbered from 0 if the bolt has forgotten the key, as W11 asks.
          either:
            - emits:
                - &first { values: [[k, 0, 2, true, [a, c]]], anchors: [3] }
                - { values: [[k, 0, 2, true, [d, e]]], anchors: [5] }
            - emits: [*first, { values: [[k, 2, 4, true, [d, e]]], anchors: [5] }]
          syncs: [{ timer_in: null }]

  - name: sliding-by-count
    rule: W5
    conf: &by-count { testee.window: { kind: sliding, count: 3, every: 2 } }
    script:
      - wide-tuples: [[k, null, a], [k, null, b], [k, null, c], [k, null, d], [k, null, e]]
      - expect: { emits: [[[k, 0, 3, true, [a, b, c]]], [[k, 2, 5, true, [c, d, e]]]] }

  - name: late-tuple-fails
    rule: W6
    conf: *tumbling
    script:
      - watermark: 123
      - watermark: 50
      - wide-tuples: [[k, 117, late], [k, 120, in-time]]
      - expect: { failed: [{ id: 1, error: ["117", "123", lateness, late] }], acked: [2] }
      - watermark: 130
      - expect: { emits: [[[k, 120, 130, true, [in-time]]]] }

  - name: late-stream
    rule: W6
    conf: { testee.window: { kind: sliding, length: 10, every: 5, event_time: true, late_stream: late } }
    script:
      - watermark: 10
      - wide-tuples: [[k, 9.5, a], [k, 10, b]]
      - watermark: 20
      - expect:
          emits:
            - { stream: late, values: [k, 9.5, a], anchors: [1] }
            - [[k, 5, 15, true, [b]]]
            - [[k, 10, 20, true, [b]]]
          acked: [1, 2]

  - name: late-for-a-session
    rule: W6
    conf: *session
    script:
      - wide-tuples: [[k, 5, a]]
      - watermark: 10
      - wide-tuples: [[k, 9, b], [k, 10, c]]
      - watermark: 20
      - expect: { emits: [{ stream: late, values: [k, 9, b] }, [[k, 5, 20, true, [a, c]]]] }

  - name: early-results
    rule: W7
    conf: { testee.window: { kind: tumbling, length: 10, event_time: true, early: 0.05 } }
    script:
      - wide-tuples: [[k, 1, a]]
      - timers: when-due
      - expect: { emits: [[[k, 0, 10, false, [a]]]] }
      - send: timers
      - wide-tuples: [[k, 2, b]]
      - timers: when-due
      - expect: { emits: [[[k, 0, 10, false, [a, b]]]] }
      - wide-tuples: [[k, 3, c]]
      - expect: {}
      - watermark: 10
      - expect: { emits: [[[k, 0, 10, true, [a, b, c]]]], syncs: [{ timer_in: null }] }

  - name: early-results-are-spaced
    rule: W7
    conf: { testee.window: { kind: tumbling, length: 10, event_time: true, early: 3600 } }
    script:
      - wide-tuples: [[k, 1, a]]
      - send: timers
      - wide-tuples: [[k, 2, b]]
      - send: timers
      - expect: { emitted: [0, 1], acked: [1, 2] }

  - name: end-of-input
    rule: W8
    conf: *tumbling
    script:
      - wide-tuples: [[k, 15, a], [k, 5, b]]
      - send: finish
      - expect: { emits: [[[k, 0, 10, true, [b]]], [[k, 10, 20, true, [a]]]] }

  - name: end-of-input-on-the-wall-clock
    rule: W8
    conf: { testee.window: { kind: tumbling, length: 4000000000 } }
    script:
      - wide-tuples: [[k, null, a], [k, null, b]]
      - send: timers
      - expect: { emits: [] }
      - send: finish
      - expect: { emits: [[[k, 0, 4000000000, true, [a, b]]]] }

  - name: end-of-input-by-count
    rule: W8
    conf: *by-count
    script:
      - wide-tuples: [[k, null, a], [k, null, b]]
      - send: checkpoint
      - expect: { emits: [] }
      - restart: now
      - wide-tuples: [[k, null, c], [k, null, d]]
      - send: finish
      - expect: { emits: [[[k, 0, 3, true, [a, b, c]]], [[k, 2, 5, true, [c, d]]]] }

  - name: across-a-restore
    rule: T6
    conf: *session
    script:
      - wide-tuples: [[k, 10, a], [k, 25, b]]
      - watermark: 8
      - send: checkpoint
      - wide-tuples: [[k, 18, undone]]
      - watermark: 100
      - expect: { emitted: [1, 1] }
      - restore: last
      - &go-on
        wide-tuples: [[k, 7, too-late], [k, 11, c]]
        watermark: 100
        expect:
          emits: [{ stream: late, values: [k, 7, too-late] }, [[k, 10, 21, true, [a, c]]], [[k, 25, 35, true, [b]]]]
      - restart: now
      - *go-on

  - name: another-length-is-refused
    rule: W9
    conf: *tumbling
    script:
      - wide-tuples: [[k, 1, a]]
      - watermark: 10
      - send: checkpoint
      - expect: { emitted: [1, 1] }
      - restart-with: { conf: { testee.window: { kind: tumbling, length: 3600, event_time: true } } }
      - expect: { syncs: [{}, {}, { error: ["10", "3600", --fresh] }] }

  - name: another-kind-or-clock-is-refused
    rule: W9
    conf: *tumbling
    script:
      - wide-tuples: [[k, 1, a]]
      - send: checkpoint
      - expect: {}
      - restart-with: { conf: *session }
      - expect: &refused { syncs: [{}, {}, { error: --fresh }] }
      - restart-with: { conf: { testee.window: { kind: tumbling, length: 10 } } }
      - expect: *refused
      - restart-with:
          { conf: { testee.window: { kind: sliding, length: 10, every: 10, event_time: true, lateness: 1 } } }
      - watermark: 10
      - expect: { emits: [[[k, 0, 10, true, [a]]]] }

  - name: hook-returns-nothing
    rule: W10
    conf: *session
    script:
      - wide-tuples: [[k, 0, a], [k, 15, merge-returns-nothing]]
      - send: checkpoint
      - wide-tuples: [[k, 1, fold-returns-nothing]]
      - expect: { failed: [{ id: 3, error: [fold, accumulator] }] }
      - restore: last
      - wide-tuples: [[k, 8, b]]
      - expect: { failed: [{ id: 4, error: [merge, accumulator] }] }
      - restore: last
      - watermark: 10
      - expect: { emits: [[[k, 0, 10, true, [a]]]] }

  - name: finished-keys-are-forgotten
    rule: W11
    conf: { testee.window: { kind: tumbling, count: 2 } }
    script:
      - wide-tuples: [[k, null, a], [k, null, b]]
      - send: checkpoint
      - expect: { emitted: [1, 1] }
      - wide-tuples: [[x, null, a], [y, null, a], [x, null, b], [y, null, b]]
      - send: checkpoint
      - expect: { emitted: [2, 2], written: [0, 0] }
      - wide-tuples: [[k, null, c], [k, null, d]]
      - expect: { emits: [[[k, 0, 2, true, [c, d]]]] }

  - name: a-key-between-count-windows-is-kept
    rule: W11
    conf: { testee.window: { kind: sliding, count: 1, every: 3 } }
    script:
      - wide-tuples: [[k, null, a], [k, null, b]]
      - send: checkpoint
      - wide-tuples: [[k, null, c]]
      - send: checkpoint
      - expect: { emits: [[[k, 0, 1, true, [a]]]], deleted: [1, 1] }
      - wide-tuples: [[k, null, d]]
      - expect: { emits: [[[k, 0, 1, true, [d]]]] }

  - name: too-much-overlap
    rule: W12
    handshake: { only: true }
    conf: { testee.window: { kind: sliding, length: 86400, every: 0.01, event_time: true } }
    script:
      - send: prepare
      - expect: { syncs: [{ error: every }] }

  - name: negative-early
    rule: W12
    handshake: { only: true }
    conf: { testee.window: { kind: tumbling, length: 10, early: -1 } }
    script:
      - send: prepare
      - expect: { syncs: [{ error: early }] }

  - name: undeclared-late-stream
    rule: W12
    handshake: { only: true }
    conf: { testee.window: { kind: tumbling, length: 10, event_time: true, late_stream: misspelt } }
    script:
      - send: prepare
      - expect: { syncs: [{ error: misspelt }] }

  # The kit does not time an adapter. This case checks that its search finds the right sessions, also after some have closed.
  - name: many-open-sessions
    rule: W13
    conf: *session
    script:
      - wide-tuples: [[k, 60, d], [k, 0, a], [k, 100, f], [k, 15, b], [k, 80, e], [k, 45, c]]
      - watermark: 10
      - wide-tuples: [[k, 10, b2], [k, 54, cd], [k, 99, f2]]
      - send: checkpoint
      - expect: { emits: [[[k, 0, 10, true, [a]]]] }
      - restart: now
      - watermark: 70
      - wide-tuples: [[k, 70, g], [k, 89, e2]]
      - send: finish
      - expect:
          emits:
            - [[k, 10, 25, true, [b, b2]]]
            - [[k, 45, 70, true, [c, d, cd]]]
            - [[k, 70, 80, true, [g]]]
            - [[k, 80, 99, true, [e, e2]]]
            - [[k, 99, 110, true, [f, f2]]]

  - name: windows-before-timers
    rule: W14
    testee: timer-window-bolt
    conf: { testee.window: { kind: tumbling, length: 10, event_time: true, timer_after: 0 } }
    script:
      - wide-tuples: [[x, 1, a], [y, 2, b], [x, 11, c], [x, 21, d]]
      - watermark: 10
      - expect:
          either:
            - emits: [&x [[x, 0, 10, true, [a]]], &y [[y, 0, 10, true, [b]]], &timer [[timer, result, 10]]]
            - emits: [*y, *x, *timer]
      - send: finish
      - expect:
          emits: [[[x, 10, 20, true, [c]]], [[timer, result, 20]], [[x, 20, 30, true, [d]]], [[timer, result, 30]]]

  - name: count-windows-before-timers-at-the-end
    rule: W14
    testee: timer-window-bolt
    conf: { testee.window: { kind: tumbling, count: 2, event_time: true, timer_after: 5 } }
    script:
      - wide-tuples: [[k, 20, a]]
      - watermark: 20
      - send: finish
      - expect: { emits: [[[k, 0, 2, true, [a]]], [[timer, result, 25]]] }

  - name: between-two-windows
    rule: W15
    conf: { testee.window: { kind: sliding, length: 2, every: 10, event_time: true } }
    script:
      - watermark: 50
      - wide-tuples: [[k, 5, a], [k, 55, b], [k, 61, c]]
      - send: finish
      - expect: { acked: [1, 2, 3], emits: [[[k, 60, 62, true, [c]]]] }
