agentguard:
  image: rust:1
  variables:
    GIT_DEPTH: "0"
    AGENTGUARD_TRUST: "" # the digest that `agentguard init` printed
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    # Protect in GitLab each branch and tag that the policy's `protected` names.
    - if: $CI_COMMIT_REF_PROTECTED == "true"
  script:
    # Built outside the checkout, so that no file in the change can steer the build.
    # Set both variables in the project's settings: where you got agentguard from, and a commit there.
    - (cd / && cargo install --locked --git "${AGENTGUARD_GIT_URL:?}" --rev "${AGENTGUARD_COMMIT:?}" agentguard-cli)
    # A merge request's pipeline does not fetch its target, and in a fork's pipeline origin is the fork.
    - upstream=origin
    - if [ "${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}" != "$CI_PROJECT_ID" ]; then upstream=$CI_MERGE_REQUEST_PROJECT_URL; fi
    - git fetch --force "$upstream" "refs/heads/*:refs/remotes/origin/*"
    - agentguard verify
