spouts:
  rows: { use: file, with: { path: "in/*.csv", follow: true }, outputs: [id, name] }
bolts:
  results: { use: file, with: { path: results.csv }, inputs: [{ from: rows }] }
