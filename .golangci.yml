version: "2"

run:
  tests: true
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asciicheck
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gocritic
    - gocyclo
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
    - zerologlint
  settings:
    depguard:
      rules:
        leaves:
          files: ["**/heap/*.go", "**/protocol/*.go", "**/wal/*.go", "**/internal/codec/*.go", "**/internal/payload/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/architecture.md.}
        tube:
          files: ["**/tube/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/heap, beanpole/internal/codec, beanpole/internal/payload]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/architecture.md.}
        rules:
          files: ["**/internal/rules/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/tube, beanpole/internal/access, beanpole/internal/schedule]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/architecture.md.}
        engine:
          files: ["**/internal/engine/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/protocol, beanpole/tube, beanpole/internal/access, beanpole/internal/filter, beanpole/internal/history, beanpole/internal/payload, beanpole/internal/rules, beanpole/internal/schedule]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/architecture.md.}
            - {pkg: net, desc: The engine does no I/O.}
            - {pkg: os, desc: The engine does no I/O.}
            - {pkg: syscall, desc: The engine does no I/O.}
            - {pkg: golang.org/x/sys, desc: The engine does no I/O.}
        transport:
          files: ["**/internal/transport/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/internal/access]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/architecture.md.}
        cluster:
          files: ["**/internal/cluster/**", "!$test"]
          list-mode: lax
          allow: [beanpole/wal, beanpole/internal/access, beanpole/internal/audit, beanpole/internal/certs, beanpole/internal/listen, beanpole/internal/cluster, beanpole/internal/codec, beanpole/internal/disk, beanpole/internal/logging]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/architecture.md.}
        journal:
          files: ["**/internal/journal/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/heap, beanpole/tube, beanpole/wal, beanpole/internal/codec, beanpole/internal/logging, beanpole/internal/lost]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/architecture.md.}
        replica:
          files: ["**/internal/replica/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/protocol, beanpole/tube, beanpole/internal/access, beanpole/internal/cluster$, beanpole/internal/codec, beanpole/internal/engine, beanpole/internal/rules, beanpole/internal/schedule]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/architecture.md.}
        server:
          files: ["**/internal/server/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/protocol, beanpole/tube, beanpole/internal/access, beanpole/internal/audit, beanpole/internal/cluster$, beanpole/internal/engine, beanpole/internal/history, beanpole/internal/host, beanpole/internal/journal, beanpole/internal/logging, beanpole/internal/memory, beanpole/internal/replica, beanpole/internal/rules, beanpole/internal/transport]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/architecture.md.}
        config:
          files: ["**/internal/config/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/protocol, beanpole/tube, beanpole/internal/access, beanpole/internal/bytesize, beanpole/internal/duration, beanpole/internal/rules, beanpole/internal/schedule]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/architecture.md.}
    exhaustive:
      default-signifies-exhaustive: true
    gocyclo:
      min-complexity: 30
    govet:
      enable-all: true
      disable:
        - fieldalignment # Fields are grouped by meaning.
        - shadow # Flags the idiomatic "if err := ...".
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    paths:
      - node_modules

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - beanpole

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
