# SCRIPT names one of the four components.* files. Its first argument picks the component.
spouts:
  events: { use: file, with: { path: events.jsonl }, outputs: [id, key, time] }
  reminders: { use: file, with: { path: reminders.jsonl }, outputs: [key, at] }
  # An order that fails is a dead letter at once, and a number that fails waits for a retry.
  orders: { use: file, with: { path: orders.jsonl }, outputs: [amount, note], attempts: 1 }
  numbers: { run: ["${SCRIPT}", Numbers], outputs: [amount, note], attempts: 1000 }

bolts:
  ledger:
    run: ["${SCRIPT}", Ledger]
    inputs: [{ from: orders }, { from: numbers }]
    outputs: { default: [amount, note], totals: [sample_key, total] }
  values: { run: ["${SCRIPT}", Values], inputs: [{ from: numbers }], outputs: [sample_value, is] }
  remind: { run: ["${SCRIPT}", Reminders], inputs: [{ from: reminders }], outputs: [reminder, at] }
  deadlines: { run: ["${SCRIPT}", Deadlines], inputs: [{ from: events }], outputs: [deadline, at] }

  tumbling: &on-event-time
    run: ["${SCRIPT}", EventWindows, tumbling]
    inputs: [{ from: events }]
    outputs: { default: [window, key, ids, start, end], late: [late, key, time] }
  sliding: { <<: *on-event-time, run: ["${SCRIPT}", EventWindows, sliding] }
  session: { <<: *on-event-time, run: ["${SCRIPT}", EventWindows, session] }

  tumbling-count: &without-event-time
    run: ["${SCRIPT}", Windows, tumbling-count]
    inputs: [{ from: events }]
    outputs: [window, key, ids]
  sliding-count: { <<: *without-event-time, run: ["${SCRIPT}", Windows, sliding-count] }
  wall-clock: { <<: *without-event-time, run: ["${SCRIPT}", Windows, wall-clock] }

  results:
    use: file
    with: { path: results.jsonl }
    inputs:
      - { from: ledger }
      - { from: ledger, stream: totals }
      - { from: values }
      - { from: remind }
      - { from: deadlines }
      - { from: tumbling }
      - { from: tumbling, stream: late }
      - { from: sliding }
      - { from: sliding, stream: late }
      - { from: session }
      - { from: session, stream: late }
      - { from: tumbling-count }
      - { from: sliding-count }
      - { from: wall-clock }
