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
      # Set both under Settings > Secrets and variables > Actions > Variables.
      - env:
          SOURCE: ${{ vars.AGENTGUARD_GIT_URL }}
          COMMIT: ${{ vars.AGENTGUARD_COMMIT }}
        run: |
          : "${SOURCE:?set the variable AGENTGUARD_GIT_URL to the repository that you got agentguard from}"
          : "${COMMIT:?set the variable AGENTGUARD_COMMIT to a commit of version VERSION or later}"
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$SOURCE" --rev "$COMMIT" agentguard-cli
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
