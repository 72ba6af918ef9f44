name: agentguard
description: Blocks unsigned downgrades of AI agents' models and privileges. Check out with fetch-depth 0 first.
inputs:
  trust:
    description: The digest of a roster that the chain must hold, as `agentguard init` prints it.
    default: ""
  base:
    description: The branch that the change is headed for. By default it comes from the event.
    default: ""
  each-commit:
    description: Also check every commit since the base.
    default: "false"
  org:
    description: Where the organisation's repository is checked out. Its signed requirements then apply too.
    default: ""
  org-trust:
    description: The digest of a roster that the organisation's chain must hold.
    default: ""
  path:
    description: Where the repository is checked out.
    default: "."
runs:
  using: composite
  steps:
    # Built in the action's own folder, so that no file in the change can steer the build.
    - shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        rustup toolchain install stable --profile minimal
        cargo +stable install --locked --path . --root "$RUNNER_TEMP/agentguard"
    - shell: bash
      env:
        AGENTGUARD_TRUST: ${{ inputs.trust }}
        AGENTGUARD_ORG_TRUST: ${{ inputs.org-trust }}
        ORG: ${{ inputs.org }}
        BASE: ${{ inputs.base }}
        EACH_COMMIT: ${{ inputs.each-commit }}
        REPOSITORY: ${{ inputs.path }}
      run: |
        guard=("$RUNNER_TEMP/agentguard/bin/agentguard" -C "$REPOSITORY")
        flags=()
        # Both paths start at the workspace, and `-C` leaves it.
        if [ -n "$ORG" ]; then AGENTGUARD_ORG=$(cd "$ORG" && pwd) && export AGENTGUARD_ORG || exit 2; fi
        if [ -n "$BASE" ]; then flags+=("--base=$BASE"); fi
        # The verdict is that of `verify`, which also reports whatever keeps `diff` from working.
        "${guard[@]}" diff --format markdown "${flags[@]}" >>"$GITHUB_STEP_SUMMARY" || true
        if [ "$EACH_COMMIT" = true ]; then flags+=(--each-commit); fi
        "${guard[@]}" verify --format github "${flags[@]}"
