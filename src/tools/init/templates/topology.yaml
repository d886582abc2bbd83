# yaml-language-server: $schema=topology.schema.json
name: word-count
spouts:
  lines:
    use: file
    with: { path: "${INPUT:-sample.txt}" }
bolts:
  # BOLTS
  print:
    use: stdout
    inputs: [{ from: count }]
