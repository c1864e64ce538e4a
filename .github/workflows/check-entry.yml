name: Check entry

# pull_request_target runs this file as the target branch has it, so a pull request cannot edit its
# own check. That is safe only while nothing of the pull request is checked out, installed or run.
on: pull_request_target

permissions:
  contents: read

concurrency:
  group: check-entry-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  check-entry:
    # Only maintainers can push a branch to this repository, and they may change any entry.
    if: github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: pip install .
      - name: Check the new entries as data
        env:
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          git fetch --no-tags origin "$COMMIT"
          python .github/check_entry.py "$COMMIT"
