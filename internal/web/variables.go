package web

import (
	"encoding/base64"
	"encoding/json"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tarry/tarry/internal/machine/state"
	"github.com/tarry/tarry/internal/run"
	"github.com/tarry/tarry/internal/store"
)

type familySummary struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (s *Server) listFamilies(r *http.Request) (int, any, error) {
	stored, err := s.Store.Families(r.Context(), s.Engine.Namespace)
	families := make([]familySummary, len(stored))
	for i, f := range stored {
		families[i] = familySummary{f.Name, f.TypeText}
	}
	return http.StatusOK, map[string][]familySummary{"families": families}, err
}

type variable struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
}

type variablePage struct {
	Variables []variable `json:"variables"`
	Next      string     `json:"next,omitempty"`
}

// listVariables begins a cursor with a mark, since the empty string is a key too.
func (s *Server) listVariables(r *http.Request) (int, any, error) {
	var after *store.Member
	size := defaultPage
	family, err := s.family(r, parameters{
		"limit": number(&size, 1, maxPage),
		"after": func(given string) error {
			marked, err := base64.RawURLEncoding.DecodeString(given)
			if err != nil || len(marked) == 0 || marked[0] != '=' {
				return errCursor
			}
			after = &store.Member{Key: string(marked[1:])}
			return nil
		},
	})
	if err != nil {
		return 0, nil, err
	}
	members, err := s.Store.Members(r.Context(), s.Engine.Namespace, family.Name, after, size+1)
	page := variablePage{Variables: []variable{}}
	if len(members) > size {
		members, page.Next = members[:size], base64.RawURLEncoding.EncodeToString([]byte("="+members[size-1].Key))
	}
	for _, m := range members {
		page.Variables = append(page.Variables, variable{m.Key, run.ReadableData(m.Data, family.Type)})
	}
	return http.StatusOK, page, err
}

func (s *Server) family(r *http.Request, query parameters) (run.Family, error) {
	if err := query.read(r); err != nil {
		return run.Family{}, err
	}
	return s.Engine.Family(r.Context(), r.PathValue("name"))
}

// member takes the key from the query, where it may be any text, as in a path it could not.
func (s *Server) member(r *http.Request) (family run.Family, key string, err error) {
	family, err = s.family(r, parameters{"key": text(&key)})
	if err == nil && !r.URL.Query().Has("key") {
		err = badRequest("the parameter key is missing")
	}
	return family, key, err
}

func (s *Server) getVariable(r *http.Request) (int, any, error) {
	family, key, err := s.member(r)
	if err != nil {
		return 0, nil, err
	}
	stored, err := s.Engine.Get(r.Context(), family, key)
	return http.StatusOK, variable{key, run.ReadableData(stored, family.Type)}, err
}

type setRequest struct {
	Value jsontext.Value `json:"value"`
}

func (s *Server) setVariable(r *http.Request, request setRequest) (int, any, error) {
	family, key, err := s.member(r)
	if err != nil {
		return 0, nil, err
	}
	// The JSON is read before the variable is locked.
	stored, err := family.Encode(key, supply("value", family.Type, request.Value))
	if err != nil {
		return 0, nil, wrongValue("%v", err)
	}
	err = s.Engine.Update(family, key, func([]byte) (state.Supplier, error) { return run.Stored(stored, family.Type), nil })
	return http.StatusOK, variable{key, run.ReadableData(stored, family.Type)}, err
}
