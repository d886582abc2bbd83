# An input is [key, time, value], and a result is [key, start, end, final, values].
levels: [event-time]
testee: window-bolt
cases:
  - name: future
    rule: E5
    conf: &tumbling { testee.window: { kind: tumbling, length: 10, event_time: true } }
    script:
      - max-time: 100
      - wide-tuples: [[k, 1700000000000000, a], [k, 5, b], [k, "2023-11-14T22:13:20Z", c]]
      - expect:
          failed: [{ id: 1, reason: future, time: 1700000000000000 }, { id: 3, reason: future, time: 1700000000 }]
          syncs: [{ event_time: 5 }]
      - send: finish
      - expect: { emits: [[[k, 0, 10, true, [b]]]] }

  - name: late
    rule: E6
    conf: *tumbling
    script:
      - watermark: 123
      - wide-tuples: [[k, 117, late], [k, 120, in-time]]
      - expect: { failed: [{ id: 1, reason: late }], acked: [2] }
      - watermark: 130
      - expect: { emits: [[[k, 120, 130, true, [in-time]]]] }

  - name: rejections
    rule: E7
    conf: &session { testee.window: { kind: session, gap: 10, event_time: true } }
    script:
      - watermark: 50
      - send: checkpoint
      - expect: {}
      - max-time: 100
      - wide-tuples: [[k, 7, a], [k, 3.5, b], [k, 200, c], [other, -1, d]]
      - send: checkpoint
      - expect:
          failed:
            - { id: 1, reason: late, time: 7 }
            - { id: 2, reason: late, time: 3.5 }
            - { id: 3, reason: future, time: 200 }
            - { id: 4, reason: late, time: -1 }
          written: [0, 0]

  - name: rejections-together
    rule: E8
    conf: *tumbling
    script:
      - watermark: 50
      - max-time: 100
      - wide-tuples: [[k, 1, a], [k, 200, b], [k, 55, c], [k, 2, d], [k, 300, e]]
      - expect:
          failed: [{ id: 1, together: 2 }, { id: 2, together: 2 }, { id: 4, together: 2 }, { id: 5, together: 2 }]

  - name: late-count
    rule: E9
    conf: { testee.window: { kind: tumbling, length: 10, event_time: true, late_stream: late } }
    script:
      - watermark: 20
      - wide-tuples: [[k, 1, a], [k, 25, b], [k, 2, c]]
      - wide-tuples: [[k, 3, d]]
      - expect: { emitted: [3, 3], acked: [1, 2, 3, 4], syncs: [{}, { late: 2 }, { late: 1 }] }

  - name: output-watermark
    rule: E10
    conf: { testee.window: { kind: sliding, length: 10, every: 4, event_time: true } }
    script:
      - watermark: 1
      - watermark: 21.5
      - watermark: 22
      - expect: { syncs: [{ output_watermark: -8 }, { output_watermark: 12 }, { output_watermark: 16 }] }

  - name: output-watermark-of-sessions
    rule: E10
    conf: *session
    script:
      - wide-tuples: [[k, 5, a], [k, 14, b], [k, 23, c], [other, 2, d], [other, 28, e]]
      - send: checkpoint
      - expect: {}
      - watermark: 1
      - watermark: 30
      - watermark: 33
      - watermark: 40
      - expect:
          syncs: [{ output_watermark: 1 }, { output_watermark: 5 }, { output_watermark: 28 }, { output_watermark: 40 }]
      - restore: last
      - watermark: 11
      - expect: { syncs: [{}, { output_watermark: 2 }] }

  - name: reset
    rule: E11
    conf: *tumbling
    script:
      - watermark: 1000
      - send: checkpoint
      - reset-watermark: 20
      - restore: last
      - wide-tuples: [[k, 25, a]]
      - expect: { failed: [{ id: 1, reason: late }] }
      - reset-watermark: 20
      - expect: { syncs: [{ output_watermark: 20 }] }
      - send: checkpoint
      - expect: {}
      - restart: now
      - wide-tuples: [[k, 15, b], [k, 25, c]]
      - reset-watermark: 30
      - expect: { failed: [{ id: 2, reason: late }], emits: [[[k, 20, 30, true, [c]]]] }

  # The kit does not time an adapter. This case checks only that one request can close many windows.
  - name: many-windows-in-one-request
    rule: E12
    testee: no-merge-window-bolt
    conf: { testee.window: { kind: sliding, length: 1000, every: 1, event_time: true } }
    slow: 3
    script:
      - wide-tuples: [[k, 0, a], [other, 500, b]]
      - watermark: 2000
      - expect: { emitted: [2000, 2000] }

  - name: slow-results-are-sent-early
    rule: E13
    conf: { testee.window: { kind: tumbling, length: 10, event_time: true, result_sleep: 120 } }
    script:
      - wide-tuples: [[k, 1, a], [k, 11, b]]
      - expect: {}
      - watermark: 20
      - expect: { emits: [{ together: 1 }, { together: 1 }] }

  - name: error-names-the-window
    rule: E14
    conf: { testee.window: { kind: tumbling, length: 20, event_time: true } }
    script:
      - wide-tuples: [[some-key, 1700000005, fold-raises]]
      - expect:
          failed: [{ id: 1, error: [fold-raises, "1700000000", "1700000020", "2023-11-14T22:13:20Z", some-key] }]
      - restart-with: { conf: { testee.window: { kind: sliding, length: 20, every: 10, event_time: true } } }
      - wide-tuples: [[some-key, 1700000005, fold-raises]]
      - expect: { failed: [{ id: 2, error: ["1699999990", "1700000020", some-key] }] }
      - restart-with: { conf: *session }
      - wide-tuples: [[some-key, 1700000005, fold-raises]]
      - expect: { failed: [{ id: 3, error: ["1700000005", some-key] }] }

  # These slices are 2 seconds long. Within a slice, the values are in order of arrival.
  - name: slices-in-order-of-time
    rule: E15
    conf: &sliding { testee.window: { kind: sliding, length: 10, every: 4, event_time: true } }
    script:
      - wide-tuples: [[k, 7, c], [k, 6, d], [k, 5, b], [k, 1, a]]
      - watermark: 2
      - wide-tuples: [[k, 1.5, late], [k, 2, a2]]
      - watermark: 10
      - expect:
          emits: [[[k, -8, 2, true, [a]]], [[k, -4, 6, true, [a, a2, b]]], [[k, 0, 10, true, [a, a2, b, c, d]]]]
          failed: [{ id: 5, reason: late }]

  - name: early-results-from-slices
    rule: E15
    conf: { testee.window: { kind: sliding, length: 10, every: 5, event_time: true, early: 0.05 } }
    script:
      - wide-tuples: [[k, 6, b], [k, 1, a]]
      - watermark: 5
      - watermark: 10
      - expect: { emits: [[[k, -5, 5, true, [a]]], [[k, 0, 10, true, [a, b]]]] }
      - wide-tuples: [[k, 11, c]]
      - watermark: 15
      - expect: { emits: [[[k, 5, 15, true, [b, c]]]] }
      - timers: when-due
      - expect: { emits: [[[k, 10, 20, false, [c]]]] }
      - send: finish
      - expect: { emits: [[[k, 10, 20, true, [c]]]] }

  - name: slices-survive-changes-in-place
    rule: E16
    conf: &thirds { testee.window: { kind: sliding, length: 3, every: 1, event_time: true } }
    script:
      - wide-tuples: [[k, 0, a], [k, 1, b]]
      - watermark: 2
      - send: checkpoint
      - expect: { emits: [[[k, -2, 1, true, [a]]], [[k, -1, 2, true, [a, b]]]] }
      - &the-rest
        watermark: 100
        expect: { emits: [[[k, 0, 3, true, [a, b]]], [[k, 1, 4, true, [b]]]] }
      - restore: last
      - *the-rest
      - restart: now
      - *the-rest

  - name: slices-are-rolled-back
    rule: T6
    conf: *thirds
    script:
      - send: checkpoint
      - wide-tuples: [[k, 0, undone], [k, 1, undone], [k, 2, undone]]
      - watermark: 3
      - expect: { emitted: [3, 3] }
      - restore: last
      - wide-tuples: [[k, 0, a]]
      - watermark: 100
      - expect: { emits: [[[k, -2, 1, true, [a]]], [[k, -1, 2, true, [a]]], [[k, 0, 3, true, [a]]]] }

  # A bolt without `merge` refuses entries that contain slices, so it starts only if they have all been deleted.
  - name: slices-are-deleted
    rule: E17
    conf: *thirds
    script:
      - wide-tuples: [[k, 0, a], [k, 1, b]]
      - send: checkpoint
      - watermark: 4
      - send: checkpoint
      - expect: { emitted: [4, 4], deleted: [1, 100] }
      - restart-with: { testee: no-merge-window-bolt }
      - expect: { syncs: [{}, {}, { error: null }] }

  - name: merge-is-added
    rule: E18
    testee: no-merge-window-bolt
    conf: *sliding
    script:
      - wide-tuples: [[k, 1, a], [k, 5, b]]
      - watermark: 2
      - send: checkpoint
      - expect: { emitted: [1, 1] }
      - restart-with: { testee: window-bolt }
      - wide-tuples: [[k, 8, c]]
      - send: finish
      - expect:
          emits:
            - [[k, -4, 6, true, [a, b]]]
            - [[k, 0, 10, true, [a, b, c]]]
            - [[k, 4, 14, true, [b, c]]]
            - [[k, 8, 18, true, [c]]]

  - name: merge-is-removed
    rule: E18
    conf: *sliding
    script:
      - wide-tuples: [[k, 1, a]]
      - send: checkpoint
      - expect: {}
      - restart-with: { testee: no-merge-window-bolt }
      - expect: { syncs: [{}, {}, { error: [merge, --fresh] }] }
