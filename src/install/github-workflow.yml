name: agentguard
on:
  pull_request:
  merge_group:
  push:
    PUSH_FILTERS
permissions:
  contents: read
jobs:
  agentguard:
    runs-on: ubuntu-latest
    steps:
      # Before the checkout, so that no file in the change can steer the build.
      - run: rustup toolchain install stable --profile minimal && cargo +stable install agentguard-cli --version VERSION --locked
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: agentguard verify --format github
        env:
          AGENTGUARD_TRUST: "DIGEST"
      - run: agentguard diff --format markdown >> "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
        continue-on-error: true
