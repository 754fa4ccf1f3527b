-- Times are microseconds since 1970 in UTC. Every key begins with the namespace.
-- Whatever a program can choose is BYTEA, since PostgreSQL's TEXT holds neither a zero byte nor broken UTF-8.
-- This is SQLite's dialect, with what PostgreSQL alone needs in comments marked pg.

CREATE TABLE tarry_migration (version BIGINT PRIMARY KEY);

CREATE TABLE tarry_program (
    namespace TEXT  NOT NULL,
    digest    BYTEA NOT NULL, -- SHA-256 of core
    core      BYTEA NOT NULL, -- the stored form, which has a format version and holds the source
    PRIMARY KEY (namespace, digest)
);

-- The processes that may hold leases.
CREATE TABLE tarry_worker (
    id      TEXT   NOT NULL PRIMARY KEY,
    term    BIGINT NOT NULL, -- how long its leases last
    renewed BIGINT NOT NULL  -- by the server's clock; zero in SQLite, where a file lock tells
);

-- The kinds of run that a worker has had to leave to others.
CREATE TABLE tarry_unserved (
    service BYTEA NOT NULL, -- a digest of the namespace, program, entry and grants
    worker  TEXT  NOT NULL,
    reason  TEXT  NOT NULL,
    PRIMARY KEY (service, worker)
);

CREATE TABLE tarry_run (
    namespace   TEXT   NOT NULL,
    id          TEXT   NOT NULL,
    nonce       TEXT   NOT NULL,
    program     BYTEA  NOT NULL, -- its digest
    code        BYTEA  NOT NULL, -- the program's hash, which leaves out comments and layout
    file        TEXT   NOT NULL,
    entry       TEXT   NOT NULL,
    input       BYTEA  NOT NULL, -- a digest; the input itself is the journal's first event
    grants      TEXT   NOT NULL, -- JSON: the limits
    parent      TEXT   NOT NULL, -- empty unless it is a child
    parent_task TEXT   NOT NULL,
    root        TEXT   NOT NULL, -- its furthest ancestor; empty unless it is a child
    state       TEXT   NOT NULL,
    seq         BIGINT NOT NULL, -- counts commits
    epoch       BIGINT NOT NULL, -- counts claims
    takeovers   BIGINT NOT NULL, -- since the run last made progress
    steps       BIGINT NOT NULL,
    segments    BIGINT NOT NULL, -- its rows in tarry_segment
    ready       BIGINT,          -- when it next has work; null if it never will by itself
    lease       TEXT,            -- the worker that drives it
    created     BIGINT NOT NULL,
    updated     BIGINT NOT NULL,
    start       BYTEA,           -- its first letter, until that is consumed
    tasks       BYTEA,           -- the first few, packed
    recent      BYTEA,           -- the end of its journal
    recents     BIGINT NOT NULL DEFAULT 0, -- the events in that
    snapshot    BYTEA,           -- if it is small; a large one is the first segment
    status      BYTEA,           -- JSON: what the program says of its progress
    outcome     BYTEA,           -- the result, or why there is none
    PRIMARY KEY (namespace, id)
) /*pg WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.02) */;
-- Each index is partial, so that a planner with no statistics cannot prefer it to the primary key.
CREATE INDEX tarry_run_ready ON tarry_run (namespace, ready, id) WHERE lease IS NULL AND ready IS NOT NULL;
CREATE INDEX tarry_run_lease ON tarry_run (lease) WHERE lease IS NOT NULL;
CREATE INDEX tarry_run_state ON tarry_run (namespace, state, created, id) WHERE created > 0;
CREATE INDEX tarry_run_parent ON tarry_run (namespace, parent, created, id) WHERE parent <> '';
CREATE INDEX tarry_run_root ON tarry_run (namespace, root) WHERE root <> '' AND state IN ('running', 'waiting', 'stuck');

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
    seq       BIGINT NOT NULL, -- the last commit in it
    count     BIGINT NOT NULL,
    notable   BOOLEAN NOT NULL, -- it may tell of an undo entry that failed
    events    BYTEA  NOT NULL,
    PRIMARY KEY (namespace, run, seq)
);

-- Events that a run has yet to apply.
CREATE TABLE tarry_inbox (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace TEXT    NOT NULL,
    run       TEXT    NOT NULL,
    held      BOOLEAN NOT NULL, -- the run has no use for it yet, and is not to be woken for it
    routine   BOOLEAN NOT NULL DEFAULT TRUE, -- it is not a cancel, and so wakes its run after those that are
    size      BIGINT  NOT NULL DEFAULT 0, -- of the event's key and value
    event     BYTEA   NOT NULL
);
CREATE INDEX tarry_inbox_run ON tarry_inbox (namespace, run, held, size);
CREATE INDEX tarry_inbox_new ON tarry_inbox (namespace, routine, id) WHERE NOT held;

-- The keys by which senders' repeats are told.
CREATE TABLE tarry_once (
    namespace TEXT  NOT NULL,
    run       TEXT  NOT NULL,
    key       BYTEA NOT NULL, -- its SHA-256
    PRIMARY KEY (namespace, run, key)
) WITHOUT ROWID;

-- What runs are waiting for. A wait that has ended is in the journal alone.
CREATE TABLE tarry_task (
    namespace        TEXT    NOT NULL,
    run              TEXT    NOT NULL,
    slot             BYTEA   NOT NULL, -- the ID, cut to a length that an index can hold
    id               TEXT    NOT NULL, -- the fiber's path and number
    copy             BOOLEAN NOT NULL, -- it is packed in the run's row, and this is only for its progress
    number           BIGINT  NOT NULL,
    external         BIGINT  NOT NULL,
    running          BOOLEAN NOT NULL, -- as against pending
    attempt          BIGINT  NOT NULL,
    due              BIGINT,
    cancel_requested BOOLEAN NOT NULL,
    progress         BYTEA,
    PRIMARY KEY (namespace, run, slot)
) WITHOUT ROWID;

-- Shared variables. A missing tarry_var row means version 0 and the family's default.
CREATE TABLE tarry_family (
    namespace     TEXT  NOT NULL,
    name          BYTEA NOT NULL,
    type_hash     BYTEA NOT NULL,
    type_text     TEXT  NOT NULL,
    default_value BYTEA NOT NULL,
    program       BYTEA NOT NULL, -- the digest of the first program to declare it
    PRIMARY KEY (namespace, name)
);

CREATE TABLE tarry_var (
    namespace TEXT   NOT NULL,
    slot      BYTEA  NOT NULL, -- the family's name and the key, cut to a length that an index can hold
    key       BYTEA  NOT NULL,
    version   BIGINT NOT NULL,
    value     BYTEA,
    PRIMARY KEY (namespace, slot)
);

CREATE TABLE tarry_wait (
    namespace TEXT   NOT NULL,
    slot      BYTEA  NOT NULL,
    run       TEXT   NOT NULL,
    version   BIGINT NOT NULL,
    PRIMARY KEY (namespace, slot, run)
) WITHOUT ROWID;
CREATE INDEX tarry_wait_run ON tarry_wait (namespace, run);

/*pg
-- Ends a transaction that was sent whole, without a round trip to look at how many rows a statement changed.
-- If all is well, it makes sure that the commit will be flushed.
CREATE FUNCTION tarry_expect(changed BIGINT, expected BIGINT) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF changed <> expected THEN
        RAISE 'a run has changed hands' USING ERRCODE = 'TARRY';
    END IF;
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
END $$;
*/
