name: simctl
description: Run the gate of a provider's .simctl.yaml on its checkout, with cached components, reports and a job summary.

inputs:
  command:
    description: What follows `simctl`. It is split at white space, and no shell reads it. The default is `run` or, with no .simctl.yaml, `run suite pr`.
    default: ""
  base:
    description: A git revision or a folder to compare the checkout with. For a pull request, give `HEAD^` here and a `fetch-depth` of 2 to the checkout.
    default: ""
  provider:
    description: NAME=DIR or NAME=VERSION, such as `capv=.`, one a line. It overrides .simctl.yaml; without either, the pinned releases run.
    default: ""
  label-filter:
    description: Selects scenarios by label, such as `capv && !known-bug`.
    default: ""
  name:
    description: Names the uploaded reports and the cache. Each use in a workflow needs its own.
    default: simctl
  download:
    description: Set to `true` to download etcd and kube-apiserver rather than build them.
    default: "false"
  go-version:
    description: The Go release that builds simctl and the providers.
    default: "1.26"

outputs:
  artifacts:
    description: The folder that holds the reports.
    value: ${{ steps.build.outputs.artifacts }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
      with:
        go-version: ${{ inputs.go-version }}
        cache-dependency-path: "**/go.sum"

    - id: build
      name: Build simctl
      shell: bash
      run: '"$GITHUB_ACTION_PATH/build.sh"'

    - id: restore
      name: Restore components
      if: ${{ !startsWith(inputs.command, 'report ') }}
      uses: actions/cache/restore@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
      with:
        path: ${{ steps.build.outputs.cache }}
        key: simctl-${{ steps.build.outputs.key }}-${{ inputs.name }}
        restore-keys: simctl-${{ steps.build.outputs.key }}-

    # The components' key is saved only once, so the runs of bases have one of their own.
    - id: bases
      name: Restore the base's runs
      if: ${{ inputs.base != '' }}
      uses: actions/cache/restore@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
      with:
        path: ${{ steps.build.outputs.cache }}/bases/*.json*
        key: simctl-bases-${{ steps.build.outputs.key }}-${{ inputs.name }}-${{ github.sha }}
        restore-keys: simctl-bases-${{ steps.build.outputs.key }}-${{ inputs.name }}-

    - id: run
      name: Run simctl
      shell: bash
      env:
        ARTIFACTS: ${{ steps.build.outputs.artifacts }}
        SIMCTL_CACHE: ${{ steps.build.outputs.cache }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_PROVIDER: ${{ inputs.provider }}
        INPUT_LABEL_FILTER: ${{ inputs.label-filter }}
        INPUT_DOWNLOAD: ${{ inputs.download }}
      run: '"$GITHUB_ACTION_PATH/run.sh"'

    # A failed scenario leaves a whole cache. A run that could not build or start, or a command that builds nothing, may not, and a key is saved only once.
    - name: Save components
      if: ${{ !cancelled() && steps.restore.outcome == 'success' && steps.restore.outputs.cache-hit != 'true' && steps.run.outputs.built == 'true' && contains(fromJSON('["0", "1"]'), steps.run.outputs.exit-code) }}
      uses: actions/cache/save@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
      with:
        path: ${{ steps.build.outputs.cache }}
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - name: Save the base's runs
      if: ${{ !cancelled() && steps.bases.outcome == 'success' && steps.bases.outputs.cache-hit != 'true' && steps.run.outputs.built == 'true' }}
      uses: actions/cache/save@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
      with:
        path: ${{ steps.build.outputs.cache }}/bases/*.json*
        key: ${{ steps.bases.outputs.cache-primary-key }}

    - name: Upload reports
      if: ${{ always() && steps.build.outcome == 'success' }}
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.build.outputs.artifacts }}
        overwrite: true
        if-no-files-found: ignore
