name: periodic

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./.github/actions/simctl
        with:
          name: shard-${{ matrix.shard }}
          command: run suite all --shard ${{ matrix.shard }}/${{ strategy.job-total }} --timeout 60m

  # Fails if any shard failed or left no report.
  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: shard-*
          path: shards
      - uses: ./.github/actions/simctl
        with:
          name: merged
          command: report merge shards

  # The reference for the simulated clock. One scenario lasts over an hour.
  real-clock:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./.github/actions/simctl
        with:
          name: real-clock
          command: run suite all --clock real --timeout 160m

  explore:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    strategy:
      fail-fast: false
      matrix:
        env: [capv-supervisor, capv-govmomi, capx, capibm, capo]
        by: [sequences, machines, roads, crashes]
        exclude:
          - {env: capibm, by: sequences}
          - {env: capibm, by: machines}
          - {env: capo, by: machines}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./.github/actions/simctl
        with:
          name: explore-${{ matrix.env }}-${{ matrix.by }}
          command: explore --env ${{ matrix.env }} --by ${{ matrix.by }} --seed ${{ github.run_number }} --for 20m

  other-releases:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: capv, version: v1.11.3, filter: capv}
          - {name: capv, version: v1.14.0, filter: capv}
          - {name: capi, version: v1.14.2, filter: ""}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: ./.github/actions/simctl
        with:
          name: ${{ matrix.name }}-${{ matrix.version }}
          command: run suite pr --timeout 60m
          provider: ${{ matrix.name }}=${{ matrix.version }}
          label-filter: ${{ matrix.filter }}

  released:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: "1.26"
      - uses: actions/cache@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
        with:
          path: ~/.cache/simctl
          key: test-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('fixtures/pins/*', 'fixtures/apiserver/*', 'fixtures/controllers/*', 'fixtures/agent/**') }}
      - run: make test-released RUN_FLAGS=--timeout=60m
      - if: ${{ !cancelled() }}
        run: make test-gcp
      # The shards run the catalogue.
      - if: ${{ !cancelled() }}
        run: make test-periodic E2E_FLAGS="'--label-filter=periodic && !catalogue'"

  specs:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: "1.26"
      - uses: actions/cache@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
        with:
          path: ~/.cache/simctl
          key: test-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('fixtures/pins/*', 'fixtures/apiserver/*', 'fixtures/controllers/*', 'fixtures/agent/**') }}
      - run: make specs
      - if: ${{ always() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: specs
          path: examples/specs/*/artifacts
          overwrite: true

  mutants:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix:
        # A multiple of five gives each shard one component, and so few control runs.
        shard: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: "1.26"
      - uses: actions/cache@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
        with:
          path: ~/.cache/simctl
          key: test-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('fixtures/pins/*', 'fixtures/apiserver/*', 'fixtures/controllers/*', 'fixtures/agent/**') }}
      - run: make mutants MUTANTS_FLAGS="-all -seed ${{ github.run_number }} -shard ${{ matrix.shard }}/${{ strategy.job-total }}"
      - if: ${{ !cancelled() }}
        run: make mutants MUTANTS_FLAGS="-history -shard ${{ matrix.shard }}/${{ strategy.job-total }}"
      - if: ${{ always() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: mutants-${{ matrix.shard }}
          path: artifacts/mutants
          overwrite: true

  # Fails if any mutant has no verdict.
  score:
    needs: mutants
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: "1.26"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: mutants-*
          path: artifacts/mutants
          merge-multiple: true
      - run: make -s mutants MUTANTS_FLAGS="-all -seed ${{ github.run_number }} -report" >> "$GITHUB_STEP_SUMMARY"

  kind:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: official, image: ""}
          - {name: built, image: localhost/simctl-node}
    env:
      KIND_IMAGE: ${{ matrix.image }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: "1.26"
      - uses: actions/cache@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
        with:
          path: ~/.cache/simctl
          key: kind-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('fixtures/pins/*') }}
      - if: ${{ matrix.image != '' }}
        run: |
          sudo apt-get update
          sudo apt-get install -y mmdebstrap debian-archive-keyring
          sudo env "PATH=$PATH" make kind-image "KIND_IMAGE=$KIND_IMAGE"
      - run: make test-kind RUN_FLAGS="--timeout=60m --artifacts=artifacts"
      - if: ${{ always() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: kind-${{ matrix.name }}
          path: artifacts
          overwrite: true
