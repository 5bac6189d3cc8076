version: "2"
run:
  build-tags: [shells]
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, misspell, nilerr, rowserrcheck, unconvert, unparam, usetesting]
  settings:
    misspell:
      mode: restricted
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
