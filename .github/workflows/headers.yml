name: headers

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read
  issues: write

jobs:
  newest:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - run: scripts/newest >"$RUNNER_TEMP/report"
      - name: Open one issue for each new release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          [[ -s $RUNNER_TEMP/report ]] || exit 0
          title="OpenCL-Headers $(head -n 1 "$RUNNER_TEMP/report") is newer than the pin"
          known=$(gh issue list --state all --search "in:title \"$title\"" --json number --jq length)
          ((known == 0)) || exit 0
          # An issue holds 65,536 characters. The indent makes the report a code block.
          head -c 50000 "$RUNNER_TEMP/report" | sed 's/^/    /' | gh issue create --title "$title" --body-file -
