package store

import "context"

// prunePage is how many runs go in one transaction, so that pruning never holds up the others for long.
const prunePage = 200

// Prune deletes the runs that a filter chooses and that have ended, with all that is stored of them, and then the
// programs that nothing refers to. It returns how many runs went, even with an error. The filter's Limit is not read.
func (s *Store) Prune(ctx context.Context, namespace string, f Filter) (pruned int, err error) {
	if len(f.States) == 0 {
		f.States = []State{Done, Failed, Cancelled}
	}
	for f.Limit = prunePage; ; {
		page, err := s.List(ctx, namespace, f)
		if err != nil {
			return pruned, err
		}
		if len(page) == 0 {
			return pruned, s.prunePrograms(ctx, namespace)
		}
		var gone int
		if err := s.write(func(q *session) (err error) { gone, err = pruneRuns(q, page); return err }); err != nil {
			return pruned, err
		}
		pruned, f.After = pruned+gone, &page[len(page)-1]
	}
}

func pruneRuns(q *session, runs []Run) (int, error) {
	var gone []Key
	visit := func(row scanner) error {
		id, err := scanOne[string](row)
		gone = append(gone, Key{runs[0].Namespace, id})
		return err
	}
	for _, r := range runs {
		q.ask(visit, `DELETE FROM tarry_run /*USING*/ WHERE namespace = $1 AND id = $2 AND nonce = $3 AND `+hasEnded+`
			RETURNING id`, r.Namespace, r.ID, r.Nonce)
	}
	if err := q.flush(); err != nil {
		return 0, err
	}
	for _, table := range []string{"tarry_journal", "tarry_inbox", "tarry_once", "tarry_wait"} {
		for _, key := range gone {
			dropRows(q, table, key)
		}
	}
	return len(gone), nil
}

// isUnused is SQL that says of a row of tarry_program that nothing refers to it.
const isUnused = `(SELECT 1 FROM tarry_run r
		WHERE r.namespace = tarry_program.namespace AND r.program = digest AND length(r.program) > 0 LIMIT 1) IS NULL
	AND digest NOT IN (SELECT program FROM tarry_family f WHERE f.namespace = $1)`

// prunePrograms locks those that seem unused before it looks again, and so sees any run that was being started.
func (s *Store) prunePrograms(ctx context.Context, namespace string) error {
	var unused [][]byte
	err := s.view(ctx, func(q *session) (err error) {
		unused, err = collect(q, scanOne[[]byte], `SELECT digest FROM tarry_program WHERE namespace = $1 AND `+isUnused, namespace)
		return err
	})
	if err != nil || len(unused) == 0 {
		return err
	}
	return s.write(func(q *session) error {
		var locked [][]byte
		visit := func(row scanner) error {
			digest, err := scanOne[[]byte](row)
			locked = append(locked, digest)
			return err
		}
		for _, digest := range unused {
			q.ask(visit, `SELECT digest FROM tarry_program /*,*/ WHERE namespace = $1 AND digest = $2
				/*pg FOR UPDATE OF tarry_program SKIP LOCKED*/`, namespace, digest)
		}
		err := q.flush()
		for _, digest := range locked {
			q.exec(`DELETE FROM tarry_program /*USING*/ WHERE namespace = $1 AND digest = $2 AND `+isUnused, namespace, digest)
		}
		return err
	})
}
