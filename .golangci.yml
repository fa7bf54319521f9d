version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert]
  settings:
    # The arrows of docs/design.md.
    depguard:
      rules:
        clouds:
          files: [$all, "!$test", "!**/harness/*.go", "!**/harness/internal/cloud/*/**"]
          deny:
            - {pkg: github.com/capi-sim/simctl/harness/internal/cloud/, desc: only harness imports a cloud; ask through cloud.Plugin}
        sdks:
          files: [$all, "!$test", "!**/harness/internal/cloud/*/**", "!**/sim/*/*.go", "!**/bench/*.go"]
          deny:
            - {pkg: github.com/vmware/, desc: &sdk a cloud's SDK belongs in that cloud's folder or its simulator}
            - {pkg: github.com/IBM, desc: *sdk}
            - {pkg: github.com/nutanix, desc: *sdk}
            - {pkg: github.com/gophercloud, desc: *sdk}
        simulators:
          files: ["**/sim/*.go", "**/sim/*/*.go", "**/internal/pki/*.go"]
          deny:
            - {pkg: github.com/capi-sim/simctl/harness, desc: a simulator stands alone}
        pure:
          files:
            - "**/harness/internal/{behaviour,capi,explain,judge,model,report,result,scenario,schema,yamlfile}/**"
            - "**/harness/internal/{cloud,history}/*.go"
            - "!$test"
          deny:
            - {pkg: github.com/capi-sim/simctl/harness/internal/env, desc: &pure this package works on values and starts nothing}
            - {pkg: github.com/capi-sim/simctl/harness/internal/run, desc: *pure}
  exclusions:
    rules:
      # Ginkgo and Gomega are written to be dot-imported.
      - {path: _test\.go, linters: [revive, staticcheck], text: dot.imports}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
