# The Atlantis server needs skep on its PATH, and must allow this repository
# custom workflows (allowed_overrides: [workflow], allow_custom_workflows: true).
version: 3

projects:
  - name: warehouse
    dir: .
    workflow: skep
    autoplan:
      when_modified: ["**/*.hcl", "*.vars"]

workflows:
  skep:
    plan:
      steps:
        - run: skep plan -input=false -no-color -var-file=prod.vars -out "$PLANFILE"
    apply:
      steps:
        - run: skep apply -input=false -no-color -lock-timeout=10m "$PLANFILE"
