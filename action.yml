name: Remuda diff
description: Says what a pull request does to the resilience and cost of Kubernetes workloads.

inputs:
  path:
    description: The manifests, from the top of the repository. A file, a folder, a kustomize folder or a Helm chart.
    required: true
  flags:
    description: More words for `remuda diff`, such as `--nodes 6` or `-f snapshot.json -n shop`.
    default: ""
  helm-flags:
    description: More words for `helm template`, such as `--values prod.yaml`.
    default: ""
  base:
    description: The commit to compare with.
    default: ${{ github.event.pull_request.base.sha }}
  comment:
    description: Whether to comment on the pull request, which needs the permission `pull-requests` to write.
    default: "true"

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "hash=$(find Cargo.lock crates -type f | sort | xargs cat | sha256sum | cut -c1-20)" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/remuda
        key: remuda-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --root "$RUNNER_TEMP/remuda" --path "$GITHUB_ACTION_PATH/crates/remuda"
    - shell: bash
      env:
        BASE: ${{ inputs.base }}
        MANIFESTS: ${{ inputs.path }}
        FLAGS: ${{ inputs.flags }}
        HELM_FLAGS: ${{ inputs.helm-flags }}
        COMMENT: ${{ inputs.comment }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        GH_TOKEN: ${{ github.token }}
      run: |
        git cat-file -e "$BASE^{commit}" 2> /dev/null || git fetch --depth 1 origin "$BASE"
        read -ra flags <<< "$FLAGS"
        report=$RUNNER_TEMP/remuda.md status=0
        PATH=$RUNNER_TEMP/remuda/bin:$PATH "$GITHUB_ACTION_PATH/scripts/diff-against" "$BASE" "$MANIFESTS" \
          "${flags[@]}" -o markdown > "$report" || status=$?
        cat "$report" >> "$GITHUB_STEP_SUMMARY"
        if [ "$COMMENT" = true ] && [ -n "$PULL_REQUEST" ] && [ -s "$report" ]; then
          gh pr comment "$PULL_REQUEST" --edit-last --create-if-none --body-file "$report" ||
            echo "::warning::The comment could not be written. The report is in the job's summary."
        fi
        exit "$status"
