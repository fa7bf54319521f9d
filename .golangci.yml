version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert]
  exclusions:
    rules:
      # Ginkgo and Gomega are written to be dot-imported.
      - {path: _test\.go, linters: [revive, staticcheck], text: dot.imports}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
