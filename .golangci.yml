version: "2"

run:
  build-tags: [real]
  allow-parallel-runners: true
  timeout: 10m

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - ineffassign
    - misspell
    - nolintlint
    - staticcheck
    - unconvert
    - unused
  settings:
    # Data moves one way: internal <- sources <- fusion <- reconcile <- reports. zipper stands on
    # fusion, jobs on all of those, and cmd on top. Tests may drive a package from above.
    depguard:
      rules:
        internal:
          files: ["${base-path}/internal/**", "!$test"]
          deny:
            - {pkg: dayclose/sources, desc: internal must not depend on sources}
            - {pkg: dayclose/fusion, desc: internal must not depend on fusion}
            - {pkg: dayclose/reconcile, desc: internal must not depend on reconcile}
            - {pkg: dayclose/reports, desc: internal must not depend on reports}
            - {pkg: dayclose/zipper, desc: internal must not depend on zipper}
            - {pkg: dayclose/jobs, desc: internal must not depend on jobs}
            - {pkg: dayclose/cmd, desc: internal must not depend on cmd}
        sources:
          files: ["${base-path}/sources/**", "!$test"]
          deny:
            - {pkg: dayclose/fusion, desc: sources must not depend on fusion}
            - {pkg: dayclose/reconcile, desc: sources must not depend on reconcile}
            - {pkg: dayclose/reports, desc: sources must not depend on reports}
            - {pkg: dayclose/zipper, desc: sources must not depend on zipper}
            - {pkg: dayclose/jobs, desc: sources must not depend on jobs}
            - {pkg: dayclose/cmd, desc: sources must not depend on cmd}
        fusion:
          files: ["${base-path}/fusion/**", "!$test"]
          deny:
            - {pkg: dayclose/reconcile, desc: fusion must not depend on reconcile}
            - {pkg: dayclose/reports, desc: fusion must not depend on reports}
            - {pkg: dayclose/zipper, desc: fusion must not depend on zipper}
            - {pkg: dayclose/jobs, desc: fusion must not depend on jobs}
            - {pkg: dayclose/cmd, desc: fusion must not depend on cmd}
        reconcile:
          files: ["${base-path}/reconcile/**", "!$test"]
          deny:
            - {pkg: dayclose/reports, desc: reconcile must not depend on reports}
            - {pkg: dayclose/zipper, desc: reconcile must not depend on zipper}
            - {pkg: dayclose/jobs, desc: reconcile must not depend on jobs}
            - {pkg: dayclose/cmd, desc: reconcile must not depend on cmd}
        reports:
          files: ["${base-path}/reports/**", "!$test"]
          deny:
            - {pkg: dayclose/zipper, desc: reports must not depend on zipper}
            - {pkg: dayclose/jobs, desc: reports must not depend on jobs}
            - {pkg: dayclose/cmd, desc: reports must not depend on cmd}
        zipper:
          files: ["${base-path}/zipper/**", "!$test"]
          deny:
            - {pkg: dayclose/reconcile, desc: zipper must not depend on reconcile}
            - {pkg: dayclose/reports, desc: zipper must not depend on reports}
            - {pkg: dayclose/jobs, desc: zipper must not depend on jobs}
            - {pkg: dayclose/cmd, desc: zipper must not depend on cmd}
        jobs:
          files: ["${base-path}/jobs/**", "!$test"]
          deny:
            - {pkg: dayclose/cmd, desc: jobs must not depend on cmd}
        simulator:
          files: ["${base-path}/internal/sim/**", "!$test"]
          deny:
            - {pkg: dayclose/internal/clock, desc: the oracle must not share the product's idea of a day}
    errorlint:
      comparison: false # readers return io.EOF itself
    staticcheck:
      # Messages may start with a product's name (ST1005); QF checks are matters of taste.
      checks: [all, -ST1003, -ST1005, -ST1020, -ST1021, -ST1022, "-QF*"]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
