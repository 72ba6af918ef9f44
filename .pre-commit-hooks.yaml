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
- id: agentguard-checkout
  name: agentguard
  description: Says what unapproved power a checkout has brought.
  entry: agentguard hook post-checkout
  language: rust
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [post-checkout]
- id: agentguard-merge
  name: agentguard
  description: Says what unapproved power a merge has brought.
  entry: agentguard hook post-merge
  language: rust
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [post-merge]
