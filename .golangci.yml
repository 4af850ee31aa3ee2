version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilerr, unconvert, usestdlibvars]
  settings:
    errcheck:
      exclude-functions:
        # Discards a file that was not committed; the write's own error is the one to report.
        - (*github.com/google/renameio/v2.PendingFile).Cleanup
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
