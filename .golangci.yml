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
        templates:
          files: ["!$test"]
          list-mode: lax
          deny:
            - {pkg: html/template, desc: "It has the linker keep every exported method, which adds megabytes of resident memory."}
            - {pkg: text/template, desc: Likewise.}
        leaves:
          files: ["**/heap/*.go", "**/linearhash/*.go", "**/protocol/*.go", "**/wal/*.go", "**/internal/storage/codec/*.go", "**/internal/payload/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/contributing/architecture.md.}
        tube:
          files: ["**/tube/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/heap, beanpole/internal/linearhash, beanpole/internal/storage/codec]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/contributing/architecture.md.}
        rules:
          files: ["**/internal/config/rules/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/tube, beanpole/internal/config/access, beanpole/internal/config/schedule]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/contributing/architecture.md.}
        engine:
          files: ["**/internal/engine/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/protocol, beanpole/tube, beanpole/internal/engine/diagnosis, beanpole/internal/storage/backup, beanpole/internal/config/access, beanpole/internal/payload/filter, beanpole/internal/storage/bodies, beanpole/internal/storage/history, beanpole/internal/payload, beanpole/internal/config/rules, beanpole/internal/config/schedule]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/contributing/architecture.md.}
            - {pkg: net, desc: The engine does no I/O.}
            - {pkg: os, desc: The engine does no I/O.}
            - {pkg: syscall, desc: The engine does no I/O.}
            - {pkg: golang.org/x/sys, desc: The engine does no I/O.}
        transport:
          files: ["**/internal/server/transport/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/internal/config/access]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/contributing/architecture.md.}
        cluster:
          files: ["**/internal/cluster/**", "!**/internal/cluster/replica/*", "!$test"]
          list-mode: lax
          allow: [beanpole/wal, beanpole/internal/config/access, beanpole/internal/sys/audit, beanpole/internal/sys/certs, beanpole/internal/sys/listen, beanpole/internal/cluster, beanpole/internal/storage/codec, beanpole/internal/storage/disk, beanpole/internal/sys/logging]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/contributing/architecture.md.}
        journal:
          files: ["**/internal/storage/journal/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/internal/storage/bodies, beanpole/heap, beanpole/tube, beanpole/wal, beanpole/internal/storage/codec, beanpole/internal/sys/logging, beanpole/internal/storage/lost]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/contributing/architecture.md.}
        replica:
          files: ["**/internal/cluster/replica/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/protocol, beanpole/tube, beanpole/internal/config/access, beanpole/internal/cluster$, beanpole/internal/cluster/bodyfiles, beanpole/internal/cluster/store, beanpole/internal/storage/bodies, beanpole/internal/storage/codec, beanpole/internal/engine, beanpole/internal/config/rules, beanpole/internal/config/schedule]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/contributing/architecture.md.}
        server:
          files: ["**/internal/server/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/heap, beanpole/internal/storage/bodies, beanpole/protocol, beanpole/tube, beanpole/internal/config/access, beanpole/internal/sys/audit, beanpole/internal/cluster$, beanpole/internal/cluster/bodyfiles, beanpole/internal/engine, beanpole/internal/storage/history, beanpole/internal/sys/host, beanpole/internal/storage/journal, beanpole/internal/sys/logging, beanpole/internal/server/memory, beanpole/internal/cluster/replica, beanpole/internal/config/rules, beanpole/internal/server/transport]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/contributing/architecture.md.}
        config:
          files: ["**/internal/config/*.go", "!$test"]
          list-mode: lax
          allow: [beanpole/protocol, beanpole/tube, beanpole/internal/config/access, beanpole/internal/config/units, beanpole/internal/config/rules, beanpole/internal/config/schedule]
          deny:
            - {pkg: beanpole/, desc: See the direction of imports in docs/contributing/architecture.md.}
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
