version: "2"
linters:
  enable: [errorlint, misspell, revive, unconvert, unparam]
  settings:
    errorlint:
      errorf: false # a lower layer's error is sometimes quoted on purpose, to keep its type out of the API
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: unreachable-code
        - name: var-naming
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
