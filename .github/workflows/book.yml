name: Test and publish

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  TORCH_CPU: "1" # PyTorch's CPU build, without gigabytes of CUDA

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Fetch the small data sets
        run: make data
        continue-on-error: true # the book builds without them
      - name: Lint, check types, build the book and test
        run: make test
        env: # for the pages' links to the repository, Colab and Binder
          REPRODUCE_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
          REPRODUCE_REVISION: ${{ github.sha }}
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  # Needs "GitHub Actions" as the source in the repository's Pages settings.
  publish:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5

  # Colab and Binder open notebooks from a branch, so the site's launch/ replaces the branch `launch`.
  launch:
    needs: publish
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: launch
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: github-pages
      - name: Push the notebooks
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tar xf artifact.tar
          cd launch
          git init --initial-branch launch
          git add .
          git -c user.name="github-actions[bot]" \
            -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit --message "Notebooks of $GITHUB_SHA"
          gh auth setup-git
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" launch
