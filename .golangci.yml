version: "2"
run:
  build-tags: [kubernetes, nodejs, root]
linters:
  default: standard
  enable: [bodyclose, errorlint, exhaustive, gocritic, misspell, nilerr, noctx, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      # Nothing can be done about a terminal that takes no output, or a reader that fails to close.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer [\w.]+\.Close\(\)'
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/carrier-gs/carrier]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
