- id: agentguard
  name: agentguard
  description: Blocks a commit that weakens a signed role.
  entry: agentguard hook pre-commit
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
- id: agentguard-push
  name: agentguard
  description: Blocks a push that weakens a signed role.
  entry: agentguard hook pre-push
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-push]
