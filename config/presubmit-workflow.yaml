# Runs Bowsprit's presubmits on GitHub Actions. Copy it to .github/workflows/presubmit.yaml on the
# default branch, and set IMAGE and the last line of "Test". docs/ci.md explains the design.
name: Presubmit
run-name: >-
  ${{ github.event.client_payload.job || inputs.job }}
  on #${{ github.event.client_payload.pull_request || inputs.pull_request }}

on:
  repository_dispatch:
    types: [bowsprit-presubmit]
  # For `runner: {workflow: presubmit.yaml}`. GitHub refuses an input that is not declared.
  workflow_dispatch:
    inputs:
      id: {type: string, required: true}
      job: {type: string, required: true}
      context: {type: string, required: true}
      report: {type: string, required: true}
      repository: {type: string, required: true}
      pull_request: {type: string, required: true}
      head_sha: {type: string, required: true}
      base_ref: {type: string, required: true}
      base_sha: {type: string, required: true}

permissions: {}

# Bowsprit aborts nothing, so a newer start of a job cancels the older one here.
concurrency:
  group: >-
    presubmit-${{ github.event.client_payload.pull_request || inputs.pull_request }}-${{
    github.event.client_payload.job || inputs.job }}
  cancel-in-progress: true

# Scripts get the payload through variables only: an expression in `run` would be code.
env:
  JOB: ${{ github.event.client_payload.job || inputs.job }}
  CONTEXT: ${{ github.event.client_payload.context || inputs.context }}
  REPORT: ${{ github.event.client_payload.report || inputs.report }}
  HEAD_SHA: ${{ github.event.client_payload.head_sha || inputs.head_sha }}
  BASE_SHA: ${{ github.event.client_payload.base_sha || inputs.base_sha }}

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      # In a bare repository, so that no file of the pull request's lands on the runner.
      - name: Merge the head into the base
        env:
          TOKEN: ${{ github.token }}
        run: |
          [[ "$HEAD_SHA $BASE_SHA" =~ ^[0-9a-f]{40}\ [0-9a-f]{40}$ ]] || exit 1
          git init --quiet --bare source.git
          cd source.git
          login=$(printf 'x-access-token:%s' "$TOKEN" | base64 --wrap=0)
          git -c "http.extraHeader=Authorization: Basic $login" fetch --quiet --no-tags \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$BASE_SHA" "$HEAD_SHA"
          echo '* -export-ignore -export-subst -filter' > info/attributes
          if ! tree=$(git merge-tree --write-tree "$BASE_SHA" "$HEAD_SHA"); then
            echo "::error::The head cannot be merged into the base."
            exit 1
          fi
          git archive --output=../source.tar "$tree"

      # This run belongs to the default branch, so code on the runner itself could write caches that
      # every other workflow restores. Give the container no mount, Docker socket or token.
      - name: Test
        env:
          IMAGE: buildpack-deps:stable
        run: |
          # The tests' output is not to be read as workflow commands.
          echo "::stop-commands::$(openssl rand -hex 16)"
          docker run --rm --interactive --user 1000:1000 --cap-drop ALL \
            --security-opt no-new-privileges --env HOME=/tmp --env JOB "$IMAGE" \
            sh -ec 'mkdir /tmp/source; cd /tmp/source; tar -xf -; make "$JOB"' < source.tar

  # On another machine, which takes nothing from the test job but its outcome.
  report:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      statuses: write
    steps:
      - name: Set the status
        if: env.REPORT == 'true'
        env:
          GH_TOKEN: ${{ github.token }}
          # On an Enterprise Server, `gh` reads only this one.
          GH_ENTERPRISE_TOKEN: ${{ github.token }}
          STATE: ${{ needs.test.result == 'success' && 'success' || 'failure' }}
        run: |
          gh api --silent "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/statuses/$HEAD_SHA" \
            --raw-field "context=$CONTEXT" \
            --raw-field "state=$STATE" \
            --raw-field "description=Finished. BaseSHA:$BASE_SHA" \
            --raw-field "target_url=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
