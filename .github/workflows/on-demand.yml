# Start it from the Actions tab, or put the label run-all-scenarios on a pull request.
name: on-demand

on:
  workflow_dispatch:
    inputs:
      selection:
        description: What follows "simctl run", such as "scenario zone-lifecycle --repeat 20"
        default: suite all
      label-filter:
        description: Such as "capv && !known-bug"
      provider:
        description: Another release, as NAME=VERSION
  pull_request:
    types: [labeled, synchronize, reopened]

permissions:
  contents: read

jobs:
  scenarios:
    if: >-
      github.event_name == 'workflow_dispatch' ||
      github.event.label.name == 'run-all-scenarios' ||
      (github.event.action != 'labeled' && contains(github.event.pull_request.labels.*.name, 'run-all-scenarios'))
    runs-on: ubuntu-latest
    timeout-minutes: 150
    concurrency:
      group: on-demand-${{ github.event.pull_request.number || github.run_id }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./.github/actions/simctl
        with:
          name: on-demand
          command: run ${{ inputs.selection || 'suite all' }}
          label-filter: ${{ inputs.label-filter }}
          provider: ${{ inputs.provider }}
