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
      # Before the checkout, so that no file in the change can steer it. Under Settings > Secrets and
      # variables > Actions > Variables, name a release's archive, or else a source to build (minutes).
      - env:
          ARCHIVE: ${{ vars.AGENTGUARD_ARCHIVE_URL }}
          SHA256: ${{ vars.AGENTGUARD_ARCHIVE_SHA256 }}
          SOURCE: ${{ vars.AGENTGUARD_GIT_URL }}
          COMMIT: ${{ vars.AGENTGUARD_COMMIT }}
        run: |
          if [ -n "$ARCHIVE" ]; then
            cd "$RUNNER_TEMP"
            curl --fail --silent --show-error --location --retry 3 --output agentguard.tar.gz --url "$ARCHIVE"
            echo "${SHA256:?set the variable AGENTGUARD_ARCHIVE_SHA256}  agentguard.tar.gz" | sha256sum --check --strict
            mkdir -p agentguard
            tar -xzf agentguard.tar.gz -C agentguard --strip-components 1
            echo "$PWD/agentguard" >> "$GITHUB_PATH"
            exit 0
          fi
          : "${SOURCE:?set the variable AGENTGUARD_GIT_URL to the repository that you got agentguard from}"
          : "${COMMIT:?set the variable AGENTGUARD_COMMIT to a commit of version VERSION or later}"
          rustup toolchain install stable --profile minimal
          cargo +stable install --locked --git "$SOURCE" --rev "$COMMIT" agentguard-cli
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: agentguard verify --format github
        env:
          AGENTGUARD_TRUST: "DIGEST"
      - run: agentguard diff --format markdown >> "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
        continue-on-error: true
