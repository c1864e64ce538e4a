name: Publish leaderboard

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

concurrency:
  group: publish

jobs:
  score:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          ref: main
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: pip install .
      - name: Score every entry from its predictions
        run: bench score submissions --force --no-track
      - name: Build the site
        run: bench leaderboard submissions --out site --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      # The next version's scoring moves these into each entry's history, which keeps this board.
      - name: Commit the results
        run: |
          git add --force submissions
          if ! git diff --cached --quiet; then
            git config user.name "github-actions[bot]"
            git config user.email "github-actions[bot]@users.noreply.github.com"
            git commit --message "Score the entries"
            git pull --rebase origin main
            git push origin HEAD:main
          fi
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site

  deploy:
    needs: score
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
