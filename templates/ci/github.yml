name: Memory

on:
  pull_request:
    # The last three let a skip by label, and its reason, take effect at once.
    types: [opened, synchronize, reopened, labeled, unlabeled, edited]
  merge_group:
  push:
    branches: [@BRANCH@]

permissions:
  contents: read
  pull-requests: read

env:
  # Where ivar-memory comes from: its git URL, then `#` and a tag or a full commit id.
  IVAR_MEMORY_SOURCE: ""

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v6

      # Inside .git it is no part of the diff, and no pull request can put files there.
      - name: Fetch ivar-memory
        shell: bash
        run: |
          if [ -z "$IVAR_MEMORY_SOURCE" ]; then
            echo "::error::Set IVAR_MEMORY_SOURCE in this workflow to the git URL of ivar-memory."
            exit 1
          fi
          IFS='#' read -r url ref <<< "$IVAR_MEMORY_SOURCE"
          git init -q .git/ivar-memory
          git -C .git/ivar-memory fetch -q --depth=1 -- "$url" "${ref:-HEAD}"
          git -C .git/ivar-memory checkout -q FETCH_HEAD

      - uses: ./.git/ivar-memory/.github/actions/gate
        # To fail on every false line of the notes, and not only on those of the change:
        # with:
        #   check: "true"
