# A change here takes effect once it is signed: `agentguard sign`.
version: 1
spec: SPEC.md
roster: AGENTS.md
queues:
  live: ["queue/**"]
  settled: ["queue/archive/**", "queue/done/**", "queue/failed/**"]
ignore: ["tests/**", "fuzz/**", "examples/**", "docs/red-team/**"]
signers:
  maintainer:
    - "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEwzf2dpWlZQWs6IL5XhCgiKN5hsE2JUAjkAHHOb+sg"
