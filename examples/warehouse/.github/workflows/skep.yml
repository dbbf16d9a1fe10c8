# Plans each pull request as a comment, and applies on merge.
# The runner needs skep, gh and jq on its PATH, and a route to the cluster.
name: skep

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  plan:
    # Code from a fork must not run next to the cluster.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - run: skep fmt -check -diff -recursive
      - run: skep plan -input=false -var-file=prod.vars -out="$RUNNER_TEMP/prod.plan"
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          skep show -markdown "$RUNNER_TEMP/prod.plan" > "$RUNNER_TEMP/plan.md"
          gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/plan.md" --edit-last --create-if-none
      - name: Fail on a hazard that is not allowed
        run: skep show -json "$RUNNER_TEMP/prod.plan" | jq --exit-status '.blocked == false'

  apply:
    if: github.event_name == 'push'
    runs-on: self-hosted
    environment: production
    concurrency: skep-prod
    steps:
      - uses: actions/checkout@v4
      - run: skep apply -input=false -auto-approve -var-file=prod.vars -lock-timeout=10m
