-- Times are microseconds since 1970 in UTC. Every key begins with the namespace.

CREATE TABLE tarry_program (
    namespace TEXT  NOT NULL,
    digest    BYTEA NOT NULL, -- SHA-256 of core
    core      BYTEA NOT NULL, -- the stored form, which has a format version and holds the source
    PRIMARY KEY (namespace, digest)
);

-- The processes that may hold leases.
CREATE TABLE tarry_worker (
    id TEXT NOT NULL PRIMARY KEY
);

CREATE TABLE tarry_run (
    namespace TEXT   NOT NULL,
    id        TEXT   NOT NULL,
    nonce     TEXT   NOT NULL,
    program   BYTEA  NOT NULL, -- its digest
    code      BYTEA  NOT NULL, -- the program's hash, which leaves out comments and layout
    file      TEXT   NOT NULL,
    entry     TEXT   NOT NULL,
    input     BYTEA  NOT NULL, -- a digest; the input itself is the journal's first event
    grants    TEXT   NOT NULL, -- JSON: the limits
    parent    TEXT,
    state     TEXT   NOT NULL,
    status    TEXT,            -- JSON: what the program says of its progress
    seq       BIGINT NOT NULL, -- counts commits
    epoch     BIGINT NOT NULL, -- counts claims
    takeovers BIGINT NOT NULL, -- since the run last made progress
    steps     BIGINT NOT NULL,
    ready     BIGINT,          -- when it next has work; null if it never will by itself
    lease     TEXT,            -- the worker that drives it
    created   BIGINT NOT NULL,
    updated   BIGINT NOT NULL,
    outcome   BYTEA,           -- the result, or why there is none
    snapshot  BYTEA,
    PRIMARY KEY (namespace, id)
);
CREATE INDEX tarry_run_ready ON tarry_run (namespace, ready, id) WHERE lease IS NULL AND ready IS NOT NULL;
CREATE INDEX tarry_run_lease ON tarry_run (lease) WHERE lease IS NOT NULL;
CREATE INDEX tarry_run_created ON tarry_run (namespace, created);

-- Changes since the snapshot.
CREATE TABLE tarry_segment (
    namespace TEXT   NOT NULL,
    run       TEXT   NOT NULL,
    seq       BIGINT NOT NULL,
    bytes     BYTEA  NOT NULL,
    PRIMARY KEY (namespace, run, seq)
);

CREATE TABLE tarry_journal (
    namespace TEXT   NOT NULL,
    run       TEXT   NOT NULL,
    seq       BIGINT NOT NULL, -- the commit
    part      BIGINT NOT NULL, -- the order within it
    at        BIGINT NOT NULL,
    kind      TEXT   NOT NULL,
    task      TEXT   NOT NULL,
    external  BIGINT NOT NULL,
    attempt   BIGINT NOT NULL,
    message   TEXT   NOT NULL,
    data      BYTEA,
    PRIMARY KEY (namespace, run, seq, part)
) WITHOUT ROWID;

-- Events that a run has yet to apply.
CREATE TABLE tarry_inbox (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace TEXT   NOT NULL,
    run       TEXT   NOT NULL,
    at        BIGINT NOT NULL,
    kind      TEXT   NOT NULL,
    task      TEXT   NOT NULL,
    external  BIGINT NOT NULL,
    attempt   BIGINT NOT NULL,
    message   TEXT   NOT NULL,
    data      BYTEA
);
CREATE INDEX tarry_inbox_run ON tarry_inbox (namespace, run);

-- The tasks and timers that runs are waiting for. One that has ended is in the journal alone.
CREATE TABLE tarry_task (
    namespace        TEXT    NOT NULL,
    run              TEXT    NOT NULL,
    id               TEXT    NOT NULL, -- the fiber's path and number
    number           BIGINT  NOT NULL,
    external         BIGINT  NOT NULL,
    state            TEXT    NOT NULL, -- pending or running
    attempt          BIGINT  NOT NULL,
    due              BIGINT,
    cancel_requested BOOLEAN NOT NULL DEFAULT FALSE,
    progress         BYTEA,
    payload          BYTEA,
    PRIMARY KEY (namespace, run, id)
) WITHOUT ROWID;

-- Shared variables. A missing tarry_var row means version 0 and the family's default.
CREATE TABLE tarry_family (
    namespace     TEXT  NOT NULL,
    name          TEXT  NOT NULL,
    type_hash     BYTEA NOT NULL,
    type_text     TEXT  NOT NULL,
    default_value BYTEA NOT NULL,
    PRIMARY KEY (namespace, name)
);

CREATE TABLE tarry_var (
    namespace TEXT   NOT NULL,
    name      TEXT   NOT NULL,
    key       BYTEA  NOT NULL,
    version   BIGINT NOT NULL,
    value     BYTEA,
    PRIMARY KEY (namespace, name, key)
);

CREATE TABLE tarry_wait (
    namespace TEXT   NOT NULL,
    name      TEXT   NOT NULL,
    key       BYTEA  NOT NULL,
    run       TEXT   NOT NULL,
    version   BIGINT NOT NULL,
    PRIMARY KEY (namespace, name, key, run)
);
