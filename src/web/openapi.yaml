# When it is served, each property is marked as required unless its description begins with "Only in".
openapi: 3.1.0
info:
  title: Bowsprit
  version: "1"
  description: >-
    What the dashboard shows, from stored state. Without a session or a token only public repositories are
    seen, and a hidden repository answers exactly as a missing one. All strings are plain text, and
    many hold what users wrote. Fields and enum values may be added within this version.
security: [{}, {session: []}, {token: []}]
paths:
  /pulls:
    get:
      operationId: listPulls
      summary: Pull requests, filtered, sorted and paged
      parameters:
      - {name: q, in: query, schema: {type: string}, description: "Up to 12 words, each found in the title, repository, #number, author, labels, state or reason for waiting, or else naming it as repo#number or by its address"}
      - {name: repo, in: query, schema: {type: string}, description: org/name}
      - {name: author, in: query, schema: {type: string}}
      - {name: label, in: query, schema: {type: string}}
      - {name: state, in: query, schema: {default: open, anyOf: [{const: open}, {$ref: "#/components/schemas/State"}]}}
      - {name: sort, in: query, schema: {default: updated, enum: [updated, idle, newest, oldest]}}
      - {name: page, in: query, schema: {type: integer, minimum: 1, maximum: 4294967295, default: 1}}
      - {name: per_page, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 25}}
      responses:
        "200": {description: One page, content: {application/json: {schema: {$ref: "#/components/schemas/PullList"}}}}
        default: &error {description: A refusal, content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
  /pulls/{org}/{repo}/{number}:
    get:
      operationId: getPull
      summary: One pull request, with its blockers, paths, checks and journal
      parameters:
      - &org {name: org, in: path, required: true, schema: {type: string}}
      - &repo {name: repo, in: path, required: true, schema: {type: string}}
      - {name: number, in: path, required: true, schema: {type: integer}}
      responses:
        "200": {description: The pull request, content: {application/json: {schema: {$ref: "#/components/schemas/PullDetail"}}}}
        default: *error
  /users/{login}:
    get:
      operationId: getUser
      summary: What waits on one person
      parameters:
      - {name: login, in: path, required: true, schema: {type: string}}
      - {name: review, in: query, description: "The page of this list, as for each of the others", schema: &page {type: integer, minimum: 1, maximum: 4294967295, default: 1}}
      - {name: approve, in: query, schema: *page}
      - {name: act, in: query, schema: *page}
      - {name: release, in: query, schema: *page}
      - {name: wait, in: query, schema: *page}
      responses:
        "200": {description: Five lists, content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
        default: *error
  /repos:
    get:
      operationId: listRepos
      summary: The repositories that the caller may see
      responses:
        "200": {description: By name, content: {application/json: {schema: {$ref: "#/components/schemas/RepoList"}}}}
        default: *error
  /repos/{org}/{repo}:
    get:
      operationId: getRepo
      summary: A repository's merge pool, triage backlog and figures
      parameters: [*org, *repo]
      responses:
        "200": {description: The repository, content: {application/json: {schema: {$ref: "#/components/schemas/RepoDetail"}}}}
        default: *error
  /command-help:
    get:
      operationId: getCommandHelp
      summary: The commands enabled in a repository
      parameters:
      - {name: repo, in: query, schema: {type: string}, description: "org/name; by default the first by name"}
      responses:
        "200": {description: By plugin, content: {application/json: {schema: {$ref: "#/components/schemas/Help"}}}}
        default: *error
  /shadow:
    get:
      operationId: getShadowReport
      summary: The open threads whose merge verdict, jobs or labels would differ, in repositories that are in shadow mode
      responses:
        "200": {description: "The first 500, by repository and number", content: {application/json: {schema: {$ref: "#/components/schemas/ShadowReport"}}}}
        default: *error
  /operations:
    get:
      operationId: getOperations
      summary: Queue, API budget and config, for admins
      security: [{session: []}, {token: []}]
      responses:
        "200": {description: The service's state, content: {application/json: {schema: {$ref: "#/components/schemas/Operations"}}}}
        default: *error
  /version:
    get:
      operationId: getVersion
      summary: A token that changes when a thread that the caller may see does
      parameters:
      - {name: repo, in: query, schema: {type: string}, description: Narrows it to one repository}
      responses:
        "200": {description: The token, content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}}
        default: *error
components:
  securitySchemes:
    session: {type: apiKey, in: cookie, name: __Host-bowsprit-session, description: "From signing in. Over plain HTTP it is bowsprit-session."}
    token: {type: http, scheme: bearer, description: "Made on the dashboard's page /tokens. One that has expired or been revoked gets 401."}
  schemas:
    Error:
      type: object
      properties:
        status: &int {type: integer}
        error: &text {type: string}
    Version: {type: object, properties: {version: *text}}
    State: {enum: [draft, author, review, approval, checks, blocked, ready, merged, closed]}
    Merging:
      description: >-
        What becomes of a pull request that nothing blocks. Only `automatic` merges it: `manual`
        reports it as mergeable, `off` has no merge query, `shadow` writes nothing, and `stopped`
        lasts while the repository's own config file cannot be read.
      enum: [automatic, manual, "off", shadow, stopped]
    CheckState: {enum: [unreleased, pending, passed, failed]}
    CheckFate:
      description: It tells more than the state. A run is `superseded` if a push came before its result, and `unfinished` if the pull request was closed first
      enum: [unreleased, pending, passed, failed, overridden, skipped, superseded, unfinished]
    Counts:
      type: object
      description: Open pull requests, in all and at each state
      properties: {open: *int, draft: *int, author: *int, review: *int, approval: *int, checks: *int, blocked: *int, ready: *int}
    Blocker:
      type: object
      properties:
        kind: {type: string, examples: [conflict, hold, check_failed, lgtm, approval, missing_label, check_pending]}
        subject: {type: string, description: "The label, check, issue or branch in question"}
        reason: *text
        remedy: *text
        command: {type: [string, "null"], description: "The comment that clears it, which may have NAME for a word to choose"}
        commands: {type: array, items: {type: string}, description: "Only in a pull request's `blockers`. The comments that will work now, of which any one will do"}
        people: &texts {type: array, items: {type: string}}
    Pull:
      type: object
      properties:
        repo: *text
        number: *int
        title: *text
        url: *text
        author: *text
        state: {$ref: "#/components/schemas/State"}
        base_branch: *text
        created_at: &time {type: string, format: date-time}
        updated_at: *time
        merged_at: &maybe_time {type: [string, "null"], format: date-time}
        labels: *texts
        lgtm:
          type: [object, "null"]
          description: Null where the plugin is off, and once it is closed
          properties: {given: &bool {type: boolean}, by: *texts}
        approval:
          type: [object, "null"]
          description: Null where the plugin is off, and once it is closed
          properties:
            approved: *bool
            by: *texts
            overridden_by: &maybe_text {type: [string, "null"]}
            owners_files: *int
            owners_files_covered: *int
        hold: {type: object, properties: {held: *bool, by: *texts}}
        checks:
          type: [object, "null"]
          description: Null if none has reported, and once it is closed. The state is the worst of them, and `passed` includes the overridden and the skipped.
          properties: {state: {$ref: "#/components/schemas/CheckState"}, passed: *int, overridden: *int, skipped: *int, total: *int}
        blocker: {description: The most telling one, anyOf: [{$ref: "#/components/schemas/Blocker"}, {type: "null"}]}
        waiting_for: {type: [string, "null"], description: "Whom that blocker waits for, in words, if it is a hold or a missing lgtm or approval"}
        blocker_count: *int
        pool: {description: Its place in the merge pool, enum: [ready, testing, stale, handed_over, batched, null]}
        batching:
          type: [object, "null"]
          description: Only in a repository's pool. Null unless that pool makes batches
          properties:
            standing: {enum: [waiting, alone, testing, searching, landing]}
            note: *text
            expected_at: {type: [string, "null"], format: date-time, description: "If nothing more fails. Null if that cannot be told"}
    PullList:
      type: object
      properties:
        pulls: &pulls {type: array, items: {$ref: "#/components/schemas/Pull"}}
        total: *int
        page: *int
        per_page: *int
        previous: *maybe_text
        next: {type: [string, "null"], description: The next page's path and query}
        counts: {$ref: "#/components/schemas/Counts"}
    PullDetail:
      type: object
      properties:
        pull: {$ref: "#/components/schemas/Pull"}
        head: *text
        assignees: *texts
        reviewers: *texts
        milestone: *maybe_text
        merging: {$ref: "#/components/schemas/Merging"}
        merge_method: {enum: [merge, squash, rebase, null]}
        blockers: {type: array, items: {$ref: "#/components/schemas/Blocker"}}
        holds: {type: array, items: {type: object, properties: {by: *text, at: *time, reason: *maybe_text}}}
        changes_requested:
          type: array
          description: Each stands until its reviewer approves or it is dismissed. It stops a merge only if a blocker says so.
          items: {type: object, properties: {by: *text, at: *time, url: *text}}
        paths:
          type: array
          description: The changed paths, grouped where they stand alike. Approvers are nearest first.
          items:
            type: object
            properties:
              needs_approval: *bool
              approved_by: *texts
              approvers: *texts
              code_owners:
                type: object
                description: Only in paths that a CODEOWNERS file decides. The number and the pattern are null where no line matches
                properties: {file: *text, number: {type: [integer, "null"]}, pattern: *maybe_text, owners: *texts, unresolved: *texts}
              paths: *texts
        checks: {type: array, items: {$ref: "#/components/schemas/Check"}}
        opening: {description: It also stands for the approval that an author gives without a word, $ref: "#/components/schemas/Entry"}
        timeline: {type: array, description: Oldest first, items: {$ref: "#/components/schemas/Entry"}}
    Entry:
      type: object
      properties:
        at: *time
        actor: *maybe_text
        text: *text
        url: *text
        outcome: {enum: [accepted, ignored, refused]}
        why: *text
        withdrawn: *bool
        deed: {type: string, description: "Makes a sentence after the actor's name, or after \"The bot\""}
        effect: {type: string, description: "What came of it, in sentences. It may be empty"}
        had_effect: {type: [boolean, "null"], description: Null where that can no longer be told}
        approval: {description: "What it is worth now, if it is an approval of an open pull request that has not been given again", enum: [counts, covers_nothing, lapsed, ended, null]}
    Check:
      type: object
      properties:
        name: *text
        state: {description: Null if it has not reported on the head, anyOf: [{$ref: "#/components/schemas/CheckState"}, {type: "null"}]}
        fate: {anyOf: [{$ref: "#/components/schemas/CheckFate"}, {type: "null"}]}
        overridden_by: *maybe_text
        url: *maybe_text
        rerun_command: {type: [string, "null"], description: Null unless it will work now}
        commits:
          type: array
          items:
            type: object
            properties:
              sha: *text
              flaky: *bool
              runs: {type: array, items: {type: object, properties: {state: {$ref: "#/components/schemas/CheckState"}, fate: {$ref: "#/components/schemas/CheckFate"}, overridden_by: *maybe_text, at: *time, url: *maybe_text}}}
    Duty:
      type: object
      description: A page of 50, oldest first
      properties: {total: *int, offset: *int, previous: *maybe_text, next: *maybe_text, pulls: *pulls}
    User:
      type: object
      properties:
        login: *text
        review: {$ref: "#/components/schemas/Duty"}
        approve: {$ref: "#/components/schemas/Duty"}
        act: {$ref: "#/components/schemas/Duty"}
        release: {$ref: "#/components/schemas/Duty"}
        wait: {$ref: "#/components/schemas/Duty"}
    Repo: {type: object, properties: {name: *text, private: *bool, counts: {$ref: "#/components/schemas/Counts"}}}
    RepoList: {type: object, properties: {repos: {type: array, items: {$ref: "#/components/schemas/Repo"}}}}
    Durations:
      type: object
      properties:
        since: *time
        count: *int
        median_seconds: &maybe_int {type: [integer, "null"]}
        p90_seconds: *maybe_int
        weeks: {type: array, items: {type: object, properties: {since: *time, count: *int, median_seconds: *maybe_int, p90_seconds: *maybe_int}}}
    Batches:
      type: object
      properties:
        candidates:
          type: array
          description: The batches under test, and those whose result still matters, shortest first
          items:
            type: object
            properties:
              batch: *int
              state: {enum: [testing, passed, failed]}
              pulls: &numbers {type: array, items: *int}
              commit: *maybe_text
              started_at: {type: [string, "null"], format: date-time}
              failed_check: &failed_check {type: [object, "null"], properties: {name: *text, url: *maybe_text, timed_out: {type: boolean}}}
        suspects: {type: array, items: *int, description: "The members of the shortest batch that failed"}
        hindrance: {type: [string, "null"], description: Why GitHub's rules allow no batches}
        history:
          type: array
          description: The last 50, newest first
          items:
            type: object
            properties:
              at: {type: string, format: date-time}
              kind: {enum: [landed, stopped, thrown_out]}
              batch: {type: [integer, "null"], description: Only in `landed` and `stopped`. Null for one that went alone}
              landed: {type: array, items: *int, description: Only in `landed` and `stopped`}
              left: {type: array, items: *int, description: Only in `stopped`}
              reason: {type: string, description: Only in `stopped`}
              culprit:
                type: object
                description: Only in `thrown_out`
                properties:
                  number: *int
                  head: *text
                  at: {type: string, format: date-time}
                  batch: *int
                  commit: *text
                  tested_on: {type: string, description: The base's commit that it failed on top of}
                  check: *failed_check
                  failures: *int
    RepoDetail:
      type: object
      properties:
        repo: {$ref: "#/components/schemas/Repo"}
        merging: {$ref: "#/components/schemas/Merging"}
        pool:
          type: object
          description: The first 100, in the order they merge
          properties:
            total: *int
            is_ordered: {type: boolean, description: False where people do the merging}
            branches:
              type: array
              items:
                type: object
                properties:
                  name: *text
                  pulls: *pulls
                  batches: {description: Null unless it has made batches, anyOf: [{$ref: "#/components/schemas/Batches"}, {type: "null"}]}
        triage:
          type: object
          description: The 25 oldest open threads with a needs-* label
          properties:
            total: *int
            labels: {type: array, items: {type: object, properties: {name: *text, count: *int}}}
            threads:
              type: array
              items: {type: object, properties: {number: *int, is_pull: *bool, title: *text, url: *text, author: *text, created_at: *time, needs: *texts}}
        insights:
          type: object
          properties:
            since: *time
            first_review: {$ref: "#/components/schemas/Durations"}
            merge: {$ref: "#/components/schemas/Durations"}
            review_load: {type: array, description: The 10 busiest, items: {type: object, properties: {login: *text, reviewed: *int, waiting: *int}}}
            review_load_total: *int
            flaky: {type: array, description: The 10 flakiest, items: {type: object, properties: {name: *text, commits: *int}}}
            flaky_total: *int
    Help:
      type: object
      properties:
        repo: *maybe_text
        repos: *texts
        plugins:
          type: array
          items:
            type: object
            properties:
              plugin: *text
              about: *text
              commands: {type: array, items: {type: object, properties: {usage: *text, summary: *text, who: *text, examples: *texts}}}
    ShadowReport:
      type: object
      properties:
        repos: *texts
        total: *int
        threads:
          type: array
          items:
            type: object
            properties:
              repo: *text
              number: *int
              title: *text
              url: *text
              is_pull: *bool
              differences: {type: array, items: {type: object, properties: {label: *text, wanted: *bool, reason: *text}}}
              disagreements: {type: array, items: {type: object, properties: {job: {type: [string, "null"]}, wanted: *bool, reason: *text}}}
    Operations:
      type: object
      properties:
        queue:
          type: object
          properties:
            waiting: *int
            retrying: *int
            parked: *int
            oldest_due_at: *maybe_time
            failures:
              type: array
              description: The first 100. Those of a repository that the caller cannot read are hidden.
              items:
                type: object
                properties: {kind: *text, repo: *maybe_text, number: *maybe_int, hidden: *bool, attempts: *int, retry_at: *maybe_time, error: *maybe_text}
        installations:
          type: array
          items:
            type: object
            properties:
              id: *int
              account: *text
              paused_until: *maybe_time
              rate_limits:
                type: object
                description: Under rest and graphql, as GitHub last told this replica within their hour
                additionalProperties: {type: object, properties: {limit: *int, remaining: *int, resets_at: *time}}
              comments: {type: [object, "null"], properties: {limit: *int, remaining: *int}}
        config:
          type: object
          properties:
            release: *text
            fingerprint: *maybe_text
            reload_failed: {type: boolean, description: "The operator's files cannot be loaded, so the last good ones are in force"}
            broken_files:
              type: array
              description: Repositories whose own file cannot be read. The problem is null if the caller cannot read that file's repository.
              items: {type: object, properties: {repo: *text, problem: *maybe_text}}
            sweep_seconds: *maybe_int
            lease_seconds: *int
            comments_per_hour: *int
            previous_bots: *texts
            admins: *texts
            groups:
              type: array
              description: Repositories whose whole config is the same
              items:
                type: object
                properties:
                  repos: *texts
                  plugins: *texts
                  options: {type: array, items: {type: string}, description: The sections of the config that are not at their defaults}
                  shadow: *bool
                  presubmits: *int
                  merges: *bool
                  batches: *bool
                  queries:
                    type: array
                    items:
                      type: object
                      properties:
                        labels: *texts
                        missing_labels: *texts
                        branches: *texts
                        excluded_branches: *texts
                        milestone: *maybe_text
                        author: *maybe_text
                        needs_review: *bool
