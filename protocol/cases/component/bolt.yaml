levels: [classic, batch, msgpack, state]
cases:
  - name: pid-file
    rule: C10
    levels: [classic]
    script:
      - expect: {}
      - check: pid-file

  - name: heartbeats
    rule: { classic: C24, batch: B1 }
    script:
      - send: heartbeat
      - send: heartbeat
      - expect: {}

  - name: samples
    rule: C19
    script:
      - samples: all
      - send: heartbeat
      - expect: {}

  # This case runs only if the component's configuration asks for ticks.
  - name: ticks
    rule: { classic: C26, batch: B11 }
    script:
      - samples: all
      - send: tick
      - expect: {}

  - name: checkpoint-and-restore
    rule: S7
    levels: [state]
    script:
      - samples: all
      - expect: {}
      - send: checkpoint
      - expect: { syncs: [{ error: null }] }
      - restart: now

  - name: exits
    rule: { classic: C36, batch: B13 }
    script:
      - expect: {}
      - end-input: now
      - exits: any

  - name: exits-mid-frame
    rule: { classic: C36, batch: B13 }
    script:
      - expect: {}
      - end-input: mid-frame
      - exits: any
