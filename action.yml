name: bindata report
description: Tell a pull request's reviewer about CRD sizes, schema breaks, new permissions and image changes.
branding: { icon: package, color: green }

inputs:
  path:
    description: A payload, or any file or folder with CRDs. Default is the payload beside the config.
  base:
    description: A git ref or path to compare with. Default is the pull request's base, which is fetched if need be.
  config:
    description: The file with the report settings. Default is bindata.yaml, if there is one.
  fail-at:
    description: The size level that fails the job. One of yellow, orange, red and never.
  fail-on:
    description: The mildest schema break that fails the job. One of data-loss, breaking, behaviour and never.
  allow:
    description: Accepted schema breaks, one a line.
  output:
    description: A folder to write every format into, such as the HTML page for an artifact.
  token:
    description: Writes the comment. Without write access to pull requests, the report is only in the job summary.
    default: ${{ github.token }}

outputs:
  verdict:
    description: One of pass, review and fail.
    value: ${{ steps.report.outputs.verdict }}

runs:
  using: composite
  steps:
    - name: Build bindata
      shell: bash
      working-directory: ${{ github.action_path }}
      run: test -f out/bindata.js || { npm ci --ignore-scripts && node_modules/.bin/tsx scripts/build.ts; }

    - name: Report
      id: report
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        REPORT_PATH: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        CONFIG: ${{ inputs.config }}
        FAIL_AT: ${{ inputs.fail-at }}
        FAIL_ON: ${{ inputs.fail-on }}
        ALLOW: ${{ inputs.allow }}
        OUTPUT: ${{ inputs.output }}
      run: |
        flags=(--github ${BASE:+"--base=$BASE"} ${CONFIG:+"--config=$CONFIG"})
        flags+=(${FAIL_AT:+"--fail-at=$FAIL_AT"} ${FAIL_ON:+"--fail-on=$FAIL_ON"} ${OUTPUT:+"--output=$OUTPUT"})
        while read -r entry; do flags+=(${entry:+"--allow=$entry"}); done <<< "$ALLOW"
        node "$GITHUB_ACTION_PATH/out/bindata.js" report "${flags[@]}" -- ${REPORT_PATH:+"$REPORT_PATH"}
