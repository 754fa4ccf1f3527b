package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func expect(t *testing.T, handler http.Handler, tenant, order string, status int, body string) {
	t.Helper()
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/tenants/"+tenant+"/quote", strings.NewReader(order)))
	if reply.Code != status || !strings.Contains(reply.Body.String(), body) {
		t.Errorf("%s: got %d %s; want %d %s", tenant, reply.Code, reply.Body, status, body)
	}
}

func TestTenants(t *testing.T) {
	handler := newHandler(os.DirFS("tenants"))
	const items = `"items": [{"sku": "rye", "cents": 400, "quantity": 13}, {"sku": "gift-10", "cents": 1000, "quantity": 1}]`
	expect(t, handler, "bakery", `{"country": "DE", `+items+`}`, 200, `{"price":{"total":5800,"discount":400}}`)
	expect(t, handler, "bakery", `{"country": "FR"}`, 200, `{"refused":"we deliver within Germany only"}`)
	expect(t, handler, "bakery", `{"country": "DE", "items": [{"cents": -1, "quantity": 1}]}`, 422, "-1 does not fit")
	expect(t, handler, "tools", `{"country": "FR", "coupon": "TRADE", `+items+`}`, 200, `{"total":6504,"discount":780}`)
	expect(t, handler, "tools", `{"country": "FR", "coupon": "FREE"}`, 200, "there is no coupon FREE")
	expect(t, handler, "tools", `{"country": "XX"}`, 422, "no rate is known")
	expect(t, handler, "tools", `{"items": [`+strings.Repeat("{},", 200_000)+`{}]}`, 413, "steps to price")
	expect(t, handler, "tools", `[`, 400, "the order is wrong")
	expect(t, handler, "nobody", `{}`, 404, "no such tenant")
}

func TestRulesAreCompiledAgainWhenTheyChange(t *testing.T) {
	const types = "type order = { country : string } type answer = Refused of string\n"
	file := &fstest.MapFile{Data: []byte(types + "let rec quote o : answer = quote { country = o.country }")}
	handler := newHandler(fstest.MapFS{"shop.ml": file})
	expect(t, handler, "shop", `{}`, 500, "shop.ml:2:")
	file.Data, file.ModTime = []byte(types+`let quote o = Refused o.country`), time.Unix(1, 0)
	expect(t, handler, "shop", `{"country": "NL"}`, 200, `{"refused":"NL"}`)
}
