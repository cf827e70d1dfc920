- id: ivar-memory-check
  name: ivar-memory check
  description: Stop a commit while the code disproves a line of the notes.
  entry: ivar-memory check
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: ivar-memory-lint
  name: ivar-memory lint
  description: Check the memory's pages.
  entry: ivar-memory lint
  language: python
  files: (\.md|^ivar\.json)$
  pass_filenames: false
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: ivar-memory-gate
  name: ivar-memory gate
  description: Stop a push while a page that it may have outdated lacks a verdict.
  entry: sh -c 'exec ivar-memory gate $PRE_COMMIT_TO_REF ${IVAR_MEMORY_SKIP:+"--skip-memory-review=$IVAR_MEMORY_SKIP"}'
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
