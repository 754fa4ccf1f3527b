-- Nothing here changes what version 1 stored, so a worker that is already running on that may carry on.
-- What SQLite alone needs is between the marks sqlite and end.

/*pg LOCK TABLE tarry_run IN EXCLUSIVE MODE; */ -- first, as a checkpoint does

-- A run whose transaction keeps losing may keep other writers off a variable for a while.
ALTER TABLE tarry_var ADD COLUMN reserver TEXT NOT NULL DEFAULT '';
ALTER TABLE tarry_var ADD COLUMN reserved BIGINT; -- until when

-- The work of each tree of runs, so that it can be found without going through another's. The runs that are no children
-- are together, under the empty root. The conditions are spelt unlike version 1's, so that a query fits one index only.
ALTER TABLE tarry_inbox ADD COLUMN root TEXT NOT NULL DEFAULT ''; -- of the run
UPDATE tarry_inbox SET root = coalesce(
    (SELECT root FROM tarry_run r WHERE r.namespace = tarry_inbox.namespace AND r.id = tarry_inbox.run), '') WHERE NOT held;
CREATE INDEX tarry_inbox_tree ON tarry_inbox (namespace, root, routine, id) WHERE CAST(held AS INTEGER) = 0;
CREATE INDEX tarry_run_tree ON tarry_run (namespace, root, ready, id) WHERE coalesce(lease, '') = '' AND ready IS NOT NULL;

-- For listing and pruning. The expression is the last element of the file's name.
CREATE INDEX tarry_run_file ON tarry_run
    (namespace, substr(file, length(rtrim(file, replace(replace(file, '/', ''), '\', ''))) + 1), created, id) WHERE file <> '';
CREATE INDEX tarry_run_entry ON tarry_run (namespace, entry, created, id) WHERE entry <> '';
CREATE INDEX tarry_run_program ON tarry_run (namespace, program) WHERE length(program) > 0;

-- How many runs have ended in each state: the sum of the rows for it.
CREATE TABLE tarry_ended (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace TEXT   NOT NULL,
    state     TEXT   NOT NULL,
    runs      BIGINT NOT NULL
);
CREATE /*sqlite*/ UNIQUE /*end*/ INDEX tarry_ended_state ON tarry_ended (namespace, state);

/*sqlite*/
CREATE TRIGGER tarry_run_ends AFTER UPDATE OF state ON tarry_run
WHEN new.state IN ('done', 'failed', 'cancelled') AND new.state <> old.state BEGIN
    INSERT INTO tarry_ended (namespace, state, runs) VALUES (new.namespace, new.state, 1)
    ON CONFLICT (namespace, state) DO UPDATE SET runs = runs + 1;
END;
CREATE TRIGGER tarry_run_goes AFTER DELETE ON tarry_run BEGIN
    UPDATE tarry_ended SET runs = runs - 1 WHERE namespace = old.namespace AND state = old.state;
END;
/*end*/

/*pg
-- A transaction adds to any row that no other has locked, or else makes one, and so never waits.
CREATE FUNCTION tarry_tally() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    ending TEXT   := coalesce(new.state, old.state);
    change BIGINT := CASE TG_OP WHEN 'DELETE' THEN -1 ELSE 1 END;
BEGIN
    UPDATE tarry_ended SET runs = runs + change WHERE id = (SELECT id FROM tarry_ended
        WHERE namespace = old.namespace AND state = ending LIMIT 1 FOR UPDATE SKIP LOCKED);
    IF NOT FOUND THEN
        INSERT INTO tarry_ended (namespace, state, runs) VALUES (old.namespace, ending, change);
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER tarry_run_ends AFTER UPDATE OF state ON tarry_run FOR EACH ROW
WHEN (new.state IN ('done', 'failed', 'cancelled') AND new.state <> old.state) EXECUTE FUNCTION tarry_tally();
CREATE TRIGGER tarry_run_goes AFTER DELETE ON tarry_run FOR EACH ROW
WHEN (old.state IN ('done', 'failed', 'cancelled')) EXECUTE FUNCTION tarry_tally();
*/

INSERT INTO tarry_ended (namespace, state, runs)
SELECT namespace, state, count(*) FROM tarry_run WHERE state IN ('done', 'failed', 'cancelled') GROUP BY namespace, state;
