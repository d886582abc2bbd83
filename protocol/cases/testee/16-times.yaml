# An input of `event-bolt` is [steps, time, null]. 1700000000 is 2023-11-14T22:13:20Z.
levels: [event-time]
testee: event-bolt
alone: true
cases:
  - name: accepted
    rule: E1
    testee: bolt
    handshake: { only: true }
    script:
      - send: prepare
      - expect: { reply: [{ features: [event-time, state] }], syncs: [{ on_event_time: null }] }

  - name: settings
    rule: E2
    handshake: { only: true }
    script:
      - send: prepare
      - expect: { syncs: [{ on_event_time: { windows: false, late_stream: false, lateness: 0 } }] }
      - restart-with:
          testee: window-bolt
          conf: { testee.window: { kind: session, gap: 5, event_time: true, lateness: 2.5, late_stream: late } }
      - expect: { syncs: [{}, {}, { on_event_time: { windows: true, late_stream: true, lateness: 2.5 } }] }
      - restart-with: { conf: { testee.window: { kind: tumbling, count: 2, event_time: true } } }
      - expect: { syncs: [{}, {}, { on_event_time: { windows: false } }] }
      - restart-with: { conf: { testee.window: { kind: tumbling, length: 10 } } }
      - expect: { syncs: [{}, {}, { on_event_time: null }] }

  - name: text
    rule: E3
    script:
      - wide-tuples: [[[], "2023-11-14T22:13:20Z", null]]
      - wide-tuples: [[[], " 2023-11-14t22:13:20.25z ", null]]
      - wide-tuples: [[[], "2023-11-14 23:13:20,5+01:00", null]]
      - wide-tuples: [[[], "2023-11-14T18:43:20-0330", null]]
      - wide-tuples: [[[], "2023-11-15T00:13+02", null]]
      - wide-tuples: [[[], "2023-11-14T22:13:20.123456789", null]]
      - wide-tuples: [[[], "2024-02-29", null]]
      - wide-tuples: [[[], "1969-12-31T23:59:59.9999996Z", null]]
      - wide-tuples: [[[], "1700000000.5", null]]
      - wide-tuples: [[[], "-5", null]]
      - expect:
          failed: []
          syncs:
            - { event_time: 1700000000 }
            - { event_time: 1700000000.25 }
            - { event_time: 1700000000.5 }
            - { event_time: 1700000000 }
            - { event_time: 1699999980 }
            - { event_time: 1700000000.123457 }
            - { event_time: 1709164800 }
            - { event_time: 0 }
            - { event_time: 1700000000.5 }
            - { event_time: -5 }

  - name: text-for-a-timer
    rule: E3
    script:
      - wide-tuples: [[[[timer, a, "2023-11-14T22:13:20.5Z"]], 1, null], [[[timer, b, soon]], 1, null]]
      - expect: { acked: [1], failed: [{ id: 2, error: [soon, ISO 8601] }] }
      - watermark: 1700000001
      - expect: { emits: [[[timer, a, 1700000000.5]]] }

  - name: no-time
    rule: E3
    script:
      - wide-tuples:
          - [[], 14/11/2023, null]
          - [[], "2023-02-29", null]
          - [[], "2023-11-14T25:00", null]
          - [[], "2023-11-14T22:13:20 UTC", null]
          - [[], "", null]
          - [[], null, null]
          - [[], true, null]
          - [[], .nan, null]
      - expect:
          failed:
            - { id: 1, error: [14/11/2023, ISO 8601] }
            - { id: 2, error: ["2023-02-29", ISO 8601] }
            - { id: 3, error: ["25:00", ISO 8601] }
            - { id: 4, error: [UTC, ISO 8601] }
            - { id: 5, error: ISO 8601 }
            - { id: 6, error: ISO 8601 }
            - { id: 7, error: ISO 8601 }
            - { id: 8, reason: null }
          syncs: [{ event_time: null }]

  - name: timezone
    rule: E4
    handshake: { offer: { timezone: Europe/Berlin } }
    script:
      - wide-tuples: [[[], "2023-11-14T23:13:20", null]]
      - wide-tuples: [[[], "2023-11-14T22:13:20Z", null]]
      - wide-tuples: [[[], "2023-07-01", null]]
      # The first of these times occurred twice, and the second did not occur.
      - wide-tuples: [[[], "2023-10-29T02:30", null]]
      - wide-tuples: [[[], "2023-03-26T02:30", null]]
      - expect:
          syncs:
            - { event_time: 1700000000 }
            - { event_time: 1700000000 }
            - { event_time: 1688162400 }
            - { event_time: 1698539400 }
            - { event_time: 1679794200 }

  - name: future
    rule: E5
    script:
      - max-time: 100
      - wide-tuples: [[[[emit, default, [a]]], 100.5, null], [[[emit, default, [b]]], 100, null]]
      - expect:
          emits: [[b]]
          acked: [2]
          failed: [{ id: 1, reason: future, time: 100.5 }]
          syncs: [{ event_time: 100 }]
      - wide-tuples: [[[], 1700000000000, null], [[], 1700000000000000000, null]]
      - expect:
          failed:
            - { id: 3, reason: future, time: 1700000000000 }
            - { id: 4, reason: future, time: 1700000000000000000 }
          syncs: [{ event_time: null }]
      - max-time: null
      - wide-tuples: [[[], 1700000000000, null]]
      - expect: { acked: [5], syncs: [{ event_time: 1700000000000 }] }

  - name: future-in-a-whole-batch
    rule: E5
    testee: event-many-bolt
    needs: [process_many]
    script:
      - max-time: 100
      - wide-tuples: [[[], 5, null], [[[emit, default, [a]]], 200, null], [[], 7, null]]
      - expect:
          emits: [{ values: [2], anchors: [1, 3] }]
          acked: [1, 3]
          failed: [{ id: 2, reason: future, time: 200 }]
          syncs: [{ event_time: 7 }]
      - wide-tuples: [[[], 200, null]]
      - expect: { emits: [], failed: [{ id: 4, reason: future }], syncs: [{ event_time: null }] }

  - name: output-watermark-without-windows
    rule: E10
    script:
      - watermark: 12.5
      - watermark: 3
      - expect: { syncs: [{ output_watermark: 12.5 }, { output_watermark: 12.5 }] }
