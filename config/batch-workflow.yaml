# Tests pull requests, and the batches that Bowsprit makes of them with
# `tide.batch: {test_branch: true}`. Copy it to .github/workflows/test.yaml and set the last line,
# or add its `push` trigger to the workflows that you have. docs/batches.md explains the design.
name: Test

on:
  pull_request:
  push:
    branches: ["bowsprit/batch/**"]

# A push's run could otherwise get a token that writes. Give the tests no secret either: keep
# secrets in environments that only your real branches may use.
permissions:
  contents: read

jobs:
  # No `if` on the event here: a job that is skipped on a batch counts as passed.
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: make test
