levels: [state]
alone: true
cases:
  - name: accepted
    rule: S1
    handshake: {}
    script:
      - expect: { reply: [{ features: [state] }] }

  - name: notice-at-first-use
    rule: S5
    script:
      - tuples: [[[emit, default, [a]]]]
      - expect: { announced: [0, 0] }
      - tuples: [[[get, k]], [[set, k, 1]]]
      - tuples: [[[set, k, 2]]]
      - expect: { order: [announced, emits], announced: [1, 1] }

  - name: notice-before-a-fail
    rule: S5
    script:
      - tuples: [[[set, k, 1], [raise, boom]]]
      - expect: { order: [announced, failed] }

  - name: used-in-prepare
    rule: S10
    conf: { testee.prepare: [[get, k], [set, k, prepared]] }
    script:
      - send: checkpoint
      - expect: { order: [announced, emits], emits: [[null]] }
      - tuples: [[[set, k, changed]]]
      - restore: last
      - tuples: [[[get, k], [set, k, saved]]]
      - send: checkpoint
      - expect: { emits: [[prepared]] }
      - restart: now
      - expect: { emits: [[saved]] }

  - name: into-a-new-process
    rule: S10
    script:
      - tuples: [[[set, a, 1], [set, b, [x, { y: null }]]]]
      - send: checkpoint
      - tuples: [[[set, a, 2], [set, c, 3]]]
      - send: checkpoint
      - tuples: [[[set, a, unsaved], [set, d, unsaved]]]
      - expect: { failed: [] }
      - restart: now
      - tuples: [[[size], [get, a], [get, b], [get, c], [get, d]]]
      - expect: { announced: [1, 1], emits: [[3], [2], [[x, { y: null }]], [3], [null]] }

  - name: values-under-either-codec
    rule: S6
    script:
      - tuples:
          - - [set, mixed, &mixed [-7, 0.5, true, "", "é\0😀\n", !!binary AP8=, { $polybolt: [] }, {}]]
            - [set, marker, $polybolt]
            - [set, text, "12"]
            - [set, nothing, null]
            - [set, large, !repeat &large [300000, x]]
      - send: checkpoint
      - expect: { failed: [], written: [5, 10] }
      - restart: json
      - tuples: [[[size], [get, mixed], [get, marker], [get, text], [get, large]]]
      - expect: { emits: [[5], [*mixed], [$polybolt], ["12"], [*large]] }

  - name: kinds-of-key
    rule: S3
    script:
      - tuples:
          - [[set, 1, a], [set, "1", b], [set, ["1"], c], [set, [1], d], [set, 1.5, e], [set, "", f]]
          - [[set, [x, y], g], [set, ["x,y"], h], [set, "é\0😀", i], [set, __proto__, j], [set, $polybolt, k]]
      - send: checkpoint
      - expect: { failed: [] }
      - restart: now
      - tuples:
          - [[get, 1], [get, "1"], [get, ["1"]], [get, [1]], [get, 1.5], [get, ""]]
          - [[get, [x, y]], [get, ["x,y"]], [get, "é\0😀"], [get, __proto__], [get, $polybolt]]
          - [[set, [x, y], new], [size]]
      - send: checkpoint
      - expect: { emits: [[a], [b], [c], [d], [e], [f], [g], [h], [i], [j], [k], [11]] }
      - restart: now
      - tuples: [[[get, [x, y]], [size]]]
      - expect: { emits: [[new], [11]] }

  - name: key-that-cannot-be-saved
    rule: S13
    script:
      - tuples: [[[set, a, 1]], [[set, .nan, 1]], [[set, [b, .nan], 1]], [[set, { c: 1 }, 1]]]
      - expect: {}
      - send: checkpoint
      - expect: { syncs: [{ error: null }] }
      - restart: now
      - tuples: [[[get, a]]]
      - expect: { emits: [[1]] }

  - name: timer-key-that-cannot-be-saved
    rule: S13
    script:
      - tuples: [[[timer-after, .nan, 600]], [[timer-after, { c: 1 }, 600]]]
      - expect: {}
      - send: checkpoint
      - expect: { syncs: [{ error: null }] }

  - name: spout-key-that-cannot-be-saved
    rule: S13
    testee: spout
    conf: { testee.prepare: [[get, a]], testee.next: [[[set, a, 1], [set, .nan, 1]]] }
    script:
      - send: activate
      - next: 1
      - expect: { emits: [[null]] }
      - restart: now
      - expect: { emits: [[1]] }

  - name: dates-as-keys
    rule: S14
    script:
      - tuples: [[[count-day, "2026-03-01"], [count-day, "1969-12-31"], [count-day, "2026-03-01"]]]
      - send: checkpoint
      - expect: { failed: [] }
      - restart: now
      - tuples: [[[count-day, "1969-12-31"], [days]]]
      - expect: { emits: [[[["1969-12-31", 2], ["2026-03-01", 2]]]] }

  - name: changed-in-place
    rule: S4
    script:
      - tuples: [[[set, k, [a]]]]
      - send: checkpoint
      - tuples: [[[append, k, b]]]
      - send: checkpoint
      - tuples: [[[append, k, undone]]]
      - restore: last
      - tuples: [[[get, k], [append, k, c]]]
      - send: checkpoint
      - expect: { emits: [[[a, b]]] }
      - restart: now
      - tuples: [[[append, k, undone]]]
      - restore: last
      - tuples: [[[get, k]]]
      - expect: { emits: [[[a, b, c]]] }

  - name: deletions
    rule: S7
    script:
      - tuples: [[[set, a, 1], [set, b, 2], [set, c, 3]]]
      - send: checkpoint
      - expect: { order: [acked, saved] }
      - tuples: [[[delete, a], [delete, b], [set, b, again], [set, d, 4], [delete, d]]]
      - send: checkpoint
      - expect: { deleted: [1, 2] }
      - restart: now
      - tuples: [[[size], [get, a], [get, b]]]
      - expect: { emits: [[2], [null], [again]] }

  - name: only-touched-keys
    rule: S8
    script:
      - tuples: [[[set, a, [1]], [set, b, [2]], [set, c, [3]], [set, d, 4], [set, e, 5], [set, f, 6]]]
      - send: checkpoint
      - expect: { failed: [] }
      - tuples: [[[set, d, 0]]]
      - send: checkpoint
      - expect: { written: [1, 1], deleted: [0, 0] }
      - send: checkpoint
      - expect: { written: [0, 0] }
      - restart: now
      - tuples: [[[set, e, 0]]]
      - send: checkpoint
      - expect: { written: [1, 1], deleted: [0, 0] }

  - name: rollback
    rule: S9
    script:
      - tuples: [[[set, never-saved, 1]]]
      - restore: last
      - tuples: [[[size], [set, a, 1], [set, b, 2]]]
      - send: checkpoint
      - tuples: [[[set, a, 10], [delete, b], [set, c, 30]], [[set, a, 11], [raise, boom]]]
      - restore: last
      - tuples: [[[size], [get, a], [get, b], [get, c]]]
      - expect: { emits: [[0], [2], [1], [2], [null]] }

  - name: rollback-with-entries
    rule: S10
    script:
      - tuples: [[[set, a, [1]], [set, b, 2], [set, c, 3]]]
      - send: checkpoint
      - tuples: [[[append, a, 10], [delete, b], [set, d, 40]]]
      - send: checkpoint
      - tuples: [[[set, c, 30]]]
      - restore: earlier
      - tuples: [[[size], [get, a], [get, b], [get, c], [get, d], [set, b, 20]]]
      - restore: last
      - tuples: [[[get, b], [get, d]]]
      - expect: { emits: [[3], [[1]], [2], [3], [null], [2], [null]] }

  - name: spout-changes-follow-emits
    rule: S11
    testee: spout
    conf: { testee.next: [[[get, at], [set, at, 1]], [[set, at, 2], [emit, default, [a]]], [[emit, default, [b]]]] }
    script:
      - send: activate
      - expect: {}
      - next: 1
      - expect: { order: [announced, emits, saved, syncs], emits: [[null]] }
      - next: 1
      - next: 1
      - expect: { order: [emits, saved, syncs, emits, saved, syncs] }
      - restart: now
      - send: activate
      - next: 1
      - expect: { emits: [[2]] }

  - name: spout-saves-before-waiting
    rule: S11
    testee: spout
    conf: { testee.next: [[[get, at], [set, at, 1], [wait, 600000]]] }
    script:
      - send: activate
      - next: 100
      - expect: { pending: true, order: [emits, saved, notices] }
      - restart: now
      - send: activate
      - next: 100
      - expect: { pending: true, emits: [[1]] }

  - name: spout-sends-nothing-mid-call
    rule: S11
    testee: spout
    conf: { testee.next: [[[set, at, 0], [count, 10000], [set, at, 10000]]] }
    script:
      - send: activate
      - next: 100
      - expect: { order: [emits, saved], emitted: [10000, 10000] }

  - name: spout-changes-alone-or-after-an-exception
    rule: S12
    testee: spout
    conf:
      testee.prepare: [[get, a], [get, b]]
      testee.next: [[[set, a, 1], [emit, default, [kept]], [raise, boom]], [[set, b, 2]]]
    script:
      - send: activate
      - expect: {}
      - next: 1
      - expect: { emits: [[kept]], syncs: [{ error: boom }] }
      - next: 1
      - expect: { emits: [] }
      - restart: now
      - expect: { emits: [[1], [2]] }
