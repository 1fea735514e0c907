# What is open in the demo. Each beat says how long ago it happened; `Step` in script.rs has the steps.

# A little of everything.
- repo: demo-fleet/compass
  beats:
    76h:
    - do: {open: {author: gus-gull, title: "Route around storms, using the live forecast", body: "/kind feature\n/cc @eli-eel\n/assign @ben-barnacle @cleo-cuttlefish",
        files: [{path: routing/weather/forecast.rs, lines: 180}, {path: routing/weather/avoid.rs, lines: 140}, {path: routing/search.rs, lines: 35}, {path: tides/surge.rs, lines: 60}, {path: api/v2/routes.rs, lines: 40}, {path: api/v2/schema.json, lines: 22}, {path: docs/guides/weather.md, lines: 70}]}}
    - jobs: {unit: failure}
    70h: [say: [gus-gull, "/lgtm"]]
    52h: [say: [eli-eel, "/lgtm"], say: [ben-barnacle, "/approve"]]
    30h: [push, jobs: {integration: failure}]
    29h: [say: [gus-gull, "/retest"]]
    26h: [say: [hana-heron, "/lgtm"], say: [fay-flounder, "/approve"]]
    5h: [say: [cleo-cuttlefish, "/hold until the surge model is calibrated"]]
    40m: [push, jobs: {e2e: failure}]
    6m: [say: [eli-eel, "/lgmt"]]

# The merge pool. This one merges first, and so leaves the others behind their base.
- repo: demo-fleet/compass
  beats:
    25h:
    - do: {open: {author: gus-gull, title: "Round arrival times to the minute", body: "/kind bug",
        files: [{path: routing/arrival.rs, lines: 6}]}}
    - green
    22h: [say: [ben-barnacle, "/lgtm\n/approve"]]

- repo: demo-fleet/compass
  slow_jobs: true
  beats:
    50h:
    - do: {open: {author: eli-eel, title: "Fix the bearing across the antimeridian", body: "/kind bug\n/priority critical-urgent",
        files: [{path: routing/bearing.rs, lines: 18}, {path: routing/tests/bearing.rs, lines: 44}]}}
    - green
    20h: [say: [gus-gull, "/lgtm"]]
    18m: [say: [ben-barnacle, "/approve"]]
    9m: [jobs: {e2e: queued}]

- repo: demo-fleet/compass
  beats:
    44h:
    - do: {open: {author: ben-barnacle, title: "Cache harmonic constants per station", body: "/kind feature",
        files: [{path: tides/harmonics.rs, lines: 75}]}}
    - green
    21h: [say: [gus-gull, "/lgtm"]]
    14m: [say: [cleo-cuttlefish, "/approve"]]

- repo: demo-fleet/compass
  beats:
    27h:
    - do: {open: {author: cleo-cuttlefish, title: "Drop the unused Loran decoder", body: "/kind cleanup",
        files: [{path: routing/loran.rs, lines: 310}]}}
    - green
    12m: [say: [eli-eel, "/lgtm"], say: [ben-barnacle, "/approve"]]

- repo: demo-fleet/compass
  beats:
    9h:
    - do: {open: {author: ben-barnacle, title: "Backport the antimeridian fix to 2.4", body: "/kind bug", base: release-2.4,
        files: [{path: routing/bearing.rs, lines: 18}]}}
    - jobs: {e2e: queued}
    4h: [say: [eli-eel, "/lgtm"]]

# Waiting for people.
- repo: demo-fleet/compass
  beats:
    31h:
    - do: {open: {author: dov-dolphin, title: "Page the list of harbours", body: "/kind feature\n/assign @cleo-cuttlefish",
        files: [{path: api/harbours.rs, lines: 64}, {path: docs/api.md, lines: 12}]}}
    - green
    7h: [say: [eli-eel, "/lgtm"]]
    8m: [say: [fay-flounder, "/approve"]]

- repo: demo-fleet/compass
  beats:
    100h:
    - do: {open: {author: fay-flounder, title: "Publish nightly builds", body: "/kind feature\n/assign @ada-albatross",
        files: [{path: ci/nightly.yaml, lines: 48}]}}
    - green
    80h: [say: [gus-gull, "/lgtm"]]

- repo: demo-fleet/compass
  beats:
    19h:
    - do: {open: {author: cleo-cuttlefish, title: "Use the 2025 magnetic model", body: "/kind bug\n/cc @ada-albatross @eli-eel",
        files: [{path: routing/variation.rs, lines: 26}, {path: data/wmm.cof, lines: 90}]}}
    - green

- repo: demo-fleet/compass
  beats:
    25m:
    - do: {open: {author: gus-gull, title: "Explain why a route was rejected", body: "/kind feature\n/cc @ben-barnacle",
        files: [{path: routing/explain.rs, lines: 130}, {path: api/v2/routes.rs, lines: 16}]}}
    - jobs: {integration: queued, e2e: queued}

- repo: demo-fleet/compass
  beats:
    215h:
    - do: {open: {author: ivo-isopod, title: "Support tide tables from the southern hemisphere", body: "/cc @gus-gull",
        files: [{path: tides/tables.rs, lines: 220}, {path: tides/tests/south.rs, lines: 95}]}}
    - green
    191h: [say: [gus-gull, "/ok-to-test"]]
    190h: [do: {review: {user: gus-gull, state: changes_requested, body: "The datum is off by a metre."}}]

- repo: demo-fleet/compass
  beats:
    3h:
    - do: {open: {author: hana-heron, title: "Correct the spelling of Ushant",
        files: [{path: docs/landmarks.md, lines: 1}]}}
    - all_jobs: action_required

# A stack. The upper one has all that it needs, and waits for the lower.
- repo: demo-fleet/compass
  beats:
    8h:
    - do: {open: {author: gus-gull, title: "Read the opening hours of locks", body: "/kind feature\n/cc @ben-barnacle", branch: lock-hours,
        files: [{path: routing/locks/hours.rs, lines: 90}]}}
    - green

- repo: demo-fleet/compass
  beats:
    6h:
    - do: {open: {author: gus-gull, title: "Arrive at a lock while it is manned", body: "/kind feature", base: lock-hours, branch: lock-timing,
        files: [{path: routing/locks/timing.rs, lines: 55}]}}
    - green
    2h: [say: [ben-barnacle, "/lgtm\n/approve"]]

# Waiting for their authors.
- repo: demo-fleet/compass
  beats:
    58h:
    - do: {open: {author: eli-eel, title: "Search routes in parallel", body: "/kind feature\n/cc @ben-barnacle",
        files: [{path: routing/search.rs, lines: 260}, {path: routing/pool.rs, lines: 120}]}}
    - jobs: {unit: failure, e2e: failure}
    13m: [say: [eli-eel, "/cc @gus-gull"]]

- repo: demo-fleet/compass
  beats:
    290h:
    - do: {open: {author: dov-dolphin, title: "Rename knots to speed throughout", body: "/kind cleanup",
        files: [{path: routing/search.rs, lines: 90}, {path: tides/streams.rs, lines: 45}, {path: api/vessels.rs, lines: 30}]}}
    - green
    260h: [say: [eli-eel, "/lgtm"]]
    88h: [do: {base_push: {files: {routing/search.rs: changed}, conflicts: true}}]

- repo: demo-fleet/compass
  beats:
    14h:
    - do: {open: {author: ada-albatross, title: "Try a contraction hierarchy for ocean crossings", body: "/kind feature", draft: true,
        files: [{path: routing/hierarchy.rs, lines: 640}]}}
    - green

- repo: demo-fleet/compass
  beats:
    125h:
    - do: {open: {author: ben-barnacle, title: "Remove the v1 API", body: "/kind cleanup",
        files: [{path: api/v1/mod.rs, lines: 420}, {path: docs/api.md, lines: 80}]}}
    - green
    110h: [say: [cleo-cuttlefish, "/lgtm\n/approve"], say: [ada-albatross, "/hold until 2.5 is out"], say: [fay-flounder, "/approve"]]

- repo: demo-fleet/compass
  beats:
    150h:
    - do: {open: {author: gus-gull, title: "Switch to nautical miles in the logs", body: "/kind cleanup",
        files: [{path: routing/log.rs, lines: 14}]}}
    - green
    140h: [do: {close: {}}]

- repo: demo-fleet/harbor-ui
  beats:
    23h:
    - do: {open: {author: gus-gull, title: "Add a night mode for the bridge", body: "/kind feature\n/assign @dov-dolphin",
        files: [{path: src/theme/night.css, lines: 110}, {path: src/theme/Toggle.tsx, lines: 40}]}}
    - green
    12h: [say: [eli-eel, "/lgtm"]]

- repo: demo-fleet/harbor-ui
  beats:
    6h:
    - do: {open: {author: dov-dolphin, title: "Make the berth map usable by keyboard", body: "/kind bug\n/cc @ada-albatross",
        files: [{path: src/map/Map.tsx, lines: 85}, {path: src/map/Berth.tsx, lines: 30}]}}
    - green

- repo: demo-fleet/harbor-ui
  beats:
    47h:
    - do: {open: {author: ada-albatross, title: "Upgrade the map library", body: "/kind cleanup\n/cc @dov-dolphin",
        files: [{path: package.json, lines: 2}, {path: package-lock.json, lines: 900}]}}
    - jobs: {visual: failure}

- repo: demo-fleet/harbor-ui
  beats:
    70h:
    - do: {open: {author: hana-heron, title: "Add a Portuguese translation", body: "/kind feature\n/assign @fay-flounder",
        files: [{path: locales/pt.json, lines: 240}]}}
    - green
    45h: [say: [dov-dolphin, "/ok-to-test\n/lgtm"]]

- repo: demo-fleet/harbor-ui
  beats:
    100m:
    - do: {open: {author: eli-eel, title: "Show the tide on the arrivals board", body: "/kind feature\n/cc @gus-gull",
        files: [{path: src/board/Tide.tsx, lines: 70}]}}
    - jobs: {visual: queued}

- repo: demo-fleet/harbor-ui
  beats:
    170h:
    - do: {open: {author: dov-dolphin, title: "WIP: Redesign the check-in flow", body: "/kind feature",
        files: [{path: src/checkin/Flow.tsx, lines: 380}, {path: locales/en.json, lines: 45}]}}
    - green

- repo: demo-fleet/harbor-ui
  beats:
    36h:
    - do: {open: {author: ada-albatross, title: "Stop polling while the tab is hidden", body: "/kind bug",
        files: [{path: src/live/poll.ts, lines: 22}]}}
    - green
    15h: [say: [gus-gull, "/lgtm\n/hold for a test on the harbour kiosks"]]

# harbor-ui makes batches. The first of these needs none, and the next three hold a culprit.
- repo: demo-fleet/harbor-ui
  beats:
    9h:
    - do: {open: {author: eli-eel, title: "Label the fuel dock", body: "/kind feature",
        files: [{path: src/map/Fuel.tsx, lines: 14}]}}
    - green
    60m: [say: [dov-dolphin, "/lgtm\n/approve"]]

- repo: demo-fleet/harbor-ui
  beats:
    8h:
    - do: {open: {author: gus-gull, title: "Show the depth at each berth", body: "/kind feature",
        files: [{path: src/map/Depth.tsx, lines: 48}]}}
    - green
    50m: [say: [dov-dolphin, "/lgtm\n/approve"]]

- repo: demo-fleet/harbor-ui
  beats:
    7h:
    - do: {open: {author: eli-eel, title: "Move the clock into the header", body: "/kind cleanup",
        files: [{path: src/board/Clock.tsx, lines: 26}]}}
    - green
    50m: [say: [dov-dolphin, "/lgtm\n/approve"]]

- repo: demo-fleet/harbor-ui
  beats:
    5h:
    - do: {open: {author: gus-gull, title: "Remember the last harbour chosen", body: "/kind feature",
        files: [{path: src/store/harbour.ts, lines: 31}]}}
    - green
    50m: [say: [dov-dolphin, "/lgtm\n/approve"]]

# These two are under test when the demo opens.
- repo: demo-fleet/harbor-ui
  beats:
    4h:
    - do: {open: {author: eli-eel, title: "Print the berth plan on one page", body: "/kind bug",
        files: [{path: src/print.css, lines: 20}]}}
    - green
    1m: [say: [dov-dolphin, "/lgtm\n/approve"]]

- repo: demo-fleet/harbor-ui
  beats:
    3h:
    - do: {open: {author: gus-gull, title: "Announce late arrivals", body: "/kind feature",
        files: [{path: src/board/Late.tsx, lines: 55}]}}
    - green
    1m: [say: [dov-dolphin, "/lgtm\n/approve"]]

# No tide query covers the logbook, so people merge there.
- repo: demo-fleet/logbook
  beats:
    28h:
    - do: {open: {author: gus-gull, title: "Write a guide to anchoring overnight", body: "/kind documentation\n/assign @fay-flounder",
        files: [{path: guides/anchoring.md, lines: 150}, {path: guides/index.md, lines: 1}]}}
    - green
    8h: [say: [eli-eel, "/lgtm"]]

- repo: demo-fleet/logbook
  beats:
    52h:
    - do: {open: {author: fay-flounder, title: "Add the release notes for 2.4", body: "/kind documentation",
        files: [{path: releases/2.4.md, lines: 60}]}}
    - green
    10h: [say: [gus-gull, "/lgtm"]]

- repo: demo-fleet/logbook
  beats:
    11h:
    - do: {open: {author: ivo-isopod, title: "Fix dead links in the glossary", body: "/cc @fay-flounder",
        files: [{path: glossary.md, lines: 9}]}}
    - jobs: {links: failure}

- repo: demo-fleet/logbook
  beats:
    4h:
    - do: {open: {author: ada-albatross, title: "Describe how to become a reviewer", body: "/kind documentation\n/cc @fay-flounder",
        files: [{path: community/ladder.md, lines: 85}]}}
    - green

- repo: demo-fleet/logbook
  beats:
    33h:
    - do: {open: {author: cleo-cuttlefish, title: "Draw how tides are predicted", body: "/kind documentation",
        files: [{path: guides/tides.md, lines: 30}, {path: images/tides.svg, lines: 200}]}}
    - jobs: {spelling: queued}
    2h30m: [say: [fay-flounder, "/lgtm\n/approve"]]

# Private: sign in to see these.
- repo: demo-fleet/treasury
  beats:
    18h:
    - do: {open: {author: cleo-cuttlefish, title: "Round mooring fees to the cent", body: "/kind bug\n/assign @ada-albatross",
        files: [{path: fees/round.rs, lines: 12}]}}
    - green
    9h: [say: [ben-barnacle, "/lgtm"]]

- repo: demo-fleet/treasury
  beats:
    62h:
    - do: {open: {author: ben-barnacle, title: "Invoice in more than one currency", body: "/kind feature\n/cc @cleo-cuttlefish",
        files: [{path: invoices/currency.rs, lines: 210}]}}
    - green

# The triage backlog.
- repo: demo-fleet/compass
  beats:
    400h: [do: {open_issue: {author: ivo-isopod, title: "Routes cross the ice shelf in winter"}}]

- repo: demo-fleet/compass
  beats:
    230h: [do: {open_issue: {author: hana-heron, title: "Tide times are an hour off after the clocks change"}}]

- repo: demo-fleet/compass
  beats:
    41h: [do: {open_issue: {author: gus-gull, title: "Offer routes for vessels without an engine"}}]

- repo: demo-fleet/compass
  beats:
    120h: [do: {open_issue: {author: dov-dolphin, title: "The API accepts a negative draught"}}]
    110h: [say: [cleo-cuttlefish, "/triage accepted\n/kind bug"]]

- repo: demo-fleet/harbor-ui
  beats:
    96h: [do: {open_issue: {author: hana-heron, title: "The map is blank on old tablets"}}]
