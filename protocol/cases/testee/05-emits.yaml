levels: [classic, batch, msgpack]
cases:
  - name: message-shapes
    rule: { classic: C12, batch: B14 }
    script:
      - tuples: [[[emit, default, [a]], [log, 2, b]]]
      - expect: { acked: [1] }

  - name: named-streams
    rule: C13
    script:
      - tuples: [[[emit, pair, [a, 1]], [emit, default, [b]]], [[emit, pair, [c, 2]]]]
      - expect:
          emits: [{ stream: pair, values: [a, 1] }, { stream: default, values: [b] }, { stream: pair, values: [c, 2] }]

  - name: by-field-name
    rule: V14
    levels: [batch, msgpack]
    script:
      - tuples: [[[emit-named, pair, { right: 2, left: 1 }]]]
      - expect: { either: [{ emits: [{ stream: pair, values: [1, 2] }] }, { emits: [], failed: [1] }] }
      - tuples: [[[emit-named, pair, { left: 1, other: 2 }]], [[emit-named, pair, { left: 1, right: 2, other: 3 }]]]
      - expect: { emits: [], failed: [2, 3] }

  - name: order-on-a-stream
    rule: B15
    levels: [batch, msgpack]
    task-ids: { d: [4] }
    script:
      - tuples: [[[emit, default, [a]], [untracked, b], [emit, default, [c]], [task-ids, d]], [[emit, default, [e]]]]
      - expect: { emits: [[a], [b], [c], [d], [[4]], [e]] }

  - name: direct
    rule: C14
    script:
      - tuples: [[[direct, straight, [a], 3], [direct, straight, [b], 4], [emit, default, [c]]]]
      - expect:
          emits:
            - { stream: straight, task: 3, values: [a] }
            - { stream: straight, task: 4, values: [b] }
            - { stream: default, task: null, values: [c] }

  - name: task-ids-among-tuples
    rule: { classic: C16, batch: B31 }
    task-ids: { a: [3, 4], b: [], c: [4] }
    script:
      - tuples: [[[task-ids, a], [task-ids, b]]]
      - send: heartbeat
      - tuples: [[[task-ids, c]]]
      - expect: { emits: [[a], [[3, 4]], [b], [[]], [c], [[4]]] }

  - name: task-ids-for-one-tuple
    rule: B30
    levels: [batch, msgpack]
    script:
      - tuples: [[[count, 2], [task-ids, a]]]
      - expect: { emitted: [4, 4] }

  - name: log-levels
    rule: C17
    needs: [log-levels]
    script:
      - tuples: [[[log, 0, zero], [log, 1, one], [log, 3, "thré\ne"], [log, 4, four]]]
      - expect:
          logs: [{ level: 0, msg: zero }, { level: 1, msg: one }, { level: 3, msg: "thré\ne" }, { level: 4, msg: four }]

  - name: metrics
    rule: C17
    needs: [metrics]
    script:
      - tuples: [[[metric, hits, 3]]]
      - expect: { metrics: [{ name: hits, params: 3 }] }

  - name: no-unasked-metrics
    rule: C18
    levels: [classic]
    script:
      - tuples: [[[emit, default, [a]]]]
      - expect: { acked: [1], metrics: [] }
