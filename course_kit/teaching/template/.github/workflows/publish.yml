# Publishes what the calendar has opened. First, in the repository's settings, set the source of Pages to GitHub Actions.
name: Publish

on:
  push:
    branches: [main, master]
  schedule:
    - cron: "17 4 * * *"  # Every day at 04:17 UTC. Choose a time that is after midnight where you teach.
  workflow_dispatch:

env:
  TZ: UTC  # The time zone of the calendar's dates, as in Europe/Paris.

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - name: Stop if this repository is public
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ "$(gh api "repos/$GITHUB_REPOSITORY" --jq .private)" != true ]; then
            echo "::error::Anyone can read your solutions and hidden cases. Make this repository private."
            exit 1
          fi
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
          cache: pip
      - run: python -m pip install -r requirements.txt
      - run: course site site  # It builds the lessons first, from their recordings, so it needs no key.
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  deploy:
    needs: build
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
        uses: actions/deploy-pages@v5
