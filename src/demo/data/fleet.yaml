# Everybody and everything here is invented.
cast:
- {login: ada-albatross, role: "admin, root approver", admin: true}
- {login: ben-barnacle, role: owns routing}
- {login: cleo-cuttlefish, role: owns tides and api}
- {login: dov-dolphin, role: owns harbor-ui}
- {login: eli-eel, role: reviewer}
- {login: fay-flounder, role: owns the docs}
- {login: gus-gull, role: member}
- {login: hana-heron, role: outside contributor}
- {login: ivo-isopod, role: outside contributor}

projects:
- repo:
    name: demo-fleet/compass
    members: &members [ada-albatross, ben-barnacle, cleo-cuttlefish, dov-dolphin, eli-eel, fay-flounder, gus-gull]
    admins: [ada-albatross]
    branches: [release-2.4]
    milestones: [v2.5]
    teams: {release: [ada-albatross, ben-barnacle]}
    labels: &labels [kind/bug, kind/feature, kind/cleanup, kind/documentation, area/routing, area/tides, area/api,
      priority/critical-urgent, priority/backlog, triage/accepted, needs-triage, needs-kind, help wanted, good first issue]
    files:
      OWNERS: "approvers: [ada-albatross]\nreviewers: [eli-eel, gus-gull]\n"
      routing/OWNERS: "approvers: [ben-barnacle]\nreviewers: [eli-eel]\nlabels: [area/routing]\n"
      tides/OWNERS: "approvers: [cleo-cuttlefish]\nreviewers: [gus-gull]\nlabels: [area/tides]\n"
      api/OWNERS: "approvers: [cleo-cuttlefish]\nlabels: [area/api]\noptions: {no_parent_owners: true}\n"
      docs/OWNERS: "approvers: [fay-flounder]\n"
  jobs: [lint, unit, integration, e2e]
  merged:
  - [Read depth soundings in fathoms too, routing/depth.rs, ben-barnacle]
  - [Interpolate between tide stations, tides/interpolate.rs, cleo-cuttlefish]
  - [Document the waypoint file format, docs/waypoints.md, fay-flounder]
  - [Keep routes out of firing ranges, routing/zones.rs, ben-barnacle]
  - [Return 404 for an unknown harbour, api/harbours.rs, cleo-cuttlefish]
  - [Pin the toolchain, rust-toolchain.toml, ada-albatross]
  - [Account for leeway under sail, routing/leeway.rs, ben-barnacle]
  - [Fix spring tides in leap years, tides/calendar.rs, cleo-cuttlefish]
  - [Skip lanes that are closed for dredging, routing/lanes.rs, ben-barnacle]
  - [Add an example for offline use, docs/offline.md, fay-flounder]
  - [Compress chart tiles on the wire, api/tiles.rs, cleo-cuttlefish]
  - [Prefer daylight arrivals, routing/arrival.rs, ben-barnacle]
  - [Run the tests on ARM, ci/matrix.yaml, ada-albatross]
  - [Warn when a gauge has gone quiet, tides/gauges.rs, cleo-cuttlefish]
  - [Check bridge clearance at high water, routing/bridges.rs, ben-barnacle]
  - [Validate MMSI numbers, api/vessels.rs, cleo-cuttlefish]
  - [Smooth the jagged legs near headlands, routing/smooth.rs, ben-barnacle]
  - [Log slow route searches, routing/search.rs, ada-albatross]

- repo:
    name: demo-fleet/harbor-ui
    members: *members
    labels: *labels
    files:
      OWNERS: "approvers: [dov-dolphin, ada-albatross]\nreviewers: [eli-eel, gus-gull]\n"
      locales/OWNERS: "approvers: [fay-flounder, cleo-cuttlefish, ben-barnacle]\n"
      .github/workflows/lint.yaml: "name: lint\non: [pull_request, push]\n"
      .github/workflows/unit.yaml: "name: unit\non: [pull_request, push]\n"
      .github/workflows/visual.yaml: "name: visual\non: [pull_request, push]\n"
  jobs: [lint, unit, visual]
  broken_by: {visual: src/board/Clock.tsx}
  merged:
  - [Show berth numbers on hover, src/map/Berth.tsx, dov-dolphin]
  - [Translate the check-in form, locales/nl.json, fay-flounder]
  - [Keep the map still while it loads, src/map/Map.tsx, dov-dolphin]
  - [Sort arrivals by time, src/board/Arrivals.tsx, dov-dolphin]

- repo:
    name: demo-fleet/logbook
    members: *members
    labels: *labels
    files:
      OWNERS: "approvers: [fay-flounder, ada-albatross]\nreviewers: [gus-gull]\n"
  jobs: [links, spelling]

- repo:
    name: demo-fleet/treasury
    private: true
    members: *members
    labels: *labels
    files:
      OWNERS: "approvers: [ada-albatross]\n"
  jobs: [unit, audit]
