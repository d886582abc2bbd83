# A process serves the cases in turn until it exits, so each case that does not end it leaves it deactivated.
# `fails` comes after an exit, since a spout with little to emit may have nothing left after `acks`.
levels: [classic, batch, msgpack, state]
testee: spout
cases:
  - name: pid-file
    rule: C10
    levels: [classic]
    alone: true
    script:
      - send: activate
      - check: pid-file

  - name: acks
    rule: { classic: C30, batch: B1 }
    script:
      - send: activate
      - next: 10
      - next: 10
      - ack: all
      - send: deactivate
      - expect: {}

  - name: exits
    rule: { classic: C36, batch: B13 }
    script:
      - send: activate
      - end-input: now
      - exits: any

  - name: fails
    rule: { classic: C30, batch: B1 }
    script:
      - send: activate
      - next: 10
      - fail: all
      - next: 10
      - send: deactivate
      - expect: {}

  - name: exits-mid-frame
    rule: { classic: C36, batch: B13 }
    script:
      - send: activate
      - end-input: mid-frame
      - exits: any
