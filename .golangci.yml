version: "2"

run:
  build-tags: [e2e, release]
  timeout: 10m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        judges-do-no-io:
          files:
            - "**/internal/audit/*.go"
            - "**/internal/ensemble/*.go"
            - "**/internal/shedder/*.go"
            - "!$test"
          deny:
            - { pkg: net/http, desc: judges do no I/O }
            - { pkg: os, desc: judges do no I/O }
            - { pkg: github.com/prometheus, desc: judges know nothing of metrics }
            - { pkg: pulsar-lb-exporter/admin, desc: data runs from the clients to the judges }
            - { pkg: pulsar-lb-exporter/collector, desc: data runs from the judges to the collector }
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
