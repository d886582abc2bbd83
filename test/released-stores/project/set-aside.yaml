attempts: 1
spouts:
  values: { use: file, with: { path: values.jsonl, follow: true }, outputs: [value] }
bolts:
  count:
    run: [components.py, Count]
    parallelism: 3
    inputs: [{ from: values, grouping: fields, fields: [value] }]
    outputs: [value, count]
  alert: { run: [components.py, Alert], after_commit: true, inputs: [{ from: count }], outputs: [alert] }
  print: { use: stdout, inputs: [{ from: count }, { from: alert }] }
