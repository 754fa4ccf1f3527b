// Command quotes is a service that prices orders by rules that each tenant writes.
//
//	go run ./examples/quotes -rules examples/quotes/tenants
//	curl localhost:8080/tenants/bakery/quote -d '{"country": "DE", "items": [{"sku": "rye", "cents": 450, "quantity": 13}]}'
//
// A tenant's rules are the function quote in TENANT.ml. The file is compiled when it is first needed, and again
// whenever it changes. Whatever it holds, it can neither reach outside itself nor hold up the service.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/tarry/tarry"
)

// An Order is what the rules see, or as much of it as they declare.
type Order struct {
	Country string  `json:"country"`
	Coupon  *string `json:"coupon"`
	Items   []Item  `json:"items"`
}

// An Item is one line of an order.
type Item struct {
	SKU      string `json:"sku"`
	Cents    int64  `json:"cents"`
	Quantity uint16 `json:"quantity"`
}

// An Answer holds the one of its fields that the rules chose.
type Answer struct {
	Price   *Price  `json:"price,omitempty"`
	Refused *string `json:"refused,omitempty"`
}

// A Price is in cents.
type Price struct {
	Total    uint32 `json:"total"` // so a rule that arrives at a negative price is an error
	Discount uint32 `json:"discount"`
}

const maxSteps = 1_000_000

var options = tarry.Options{
	Entries:   []string{"quote"},
	MaxSteps:  maxSteps,
	MaxMemory: 8 << 20,
	Tasks: tarry.Tasks{"vat_percent": tarry.Task(func(_ context.Context, country string) (int, error) {
		if percent, ok := map[string]int{"DE": 19, "FR": 20, "NL": 21}[country]; ok {
			return percent, nil
		}
		return 0, fmt.Errorf("no rate is known for %q", country)
	})},
}

type service struct {
	files   fs.FS
	tenants sync.Map // from a tenant's name to its *rules
}

// rules are one version of a tenant's file, compiled at most once.
type rules struct {
	changed time.Time
	compile func() (*tarry.Func[Order, Answer], error)
}

func (s *service) quoteFor(tenant string) (*tarry.Func[Order, Answer], error) {
	name := tenant + ".ml"
	file, err := fs.Stat(s.files, name)
	if err != nil {
		return nil, fs.ErrNotExist
	}
	if known, ok := s.tenants.Load(tenant); ok && known.(*rules).changed.Equal(file.ModTime()) {
		return known.(*rules).compile()
	}
	fresh := &rules{file.ModTime(), sync.OnceValues(func() (*tarry.Func[Order, Answer], error) {
		source, err := fs.ReadFile(s.files, name)
		if err != nil {
			return nil, err
		}
		program, err := tarry.Compile(context.Background(), name, source, options)
		if err != nil {
			return nil, err
		}
		return tarry.Bind[Order, Answer](program, "quote")
	})}
	s.tenants.Store(tenant, fresh)
	return fresh.compile()
}

func (s *service) serveQuote(w http.ResponseWriter, r *http.Request) {
	quote, err := s.quoteFor(r.PathValue("tenant"))
	if errors.Is(err, fs.ErrNotExist) {
		http.Error(w, "there is no such tenant", http.StatusNotFound)
		return
	}
	if err != nil {
		http.Error(w, "the rules are wrong: "+err.Error(), http.StatusInternalServerError)
		return
	}
	var order Order
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&order); err != nil {
		http.Error(w, "the order is wrong: "+err.Error(), http.StatusBadRequest)
		return
	}
	if steps, _ := quote.Bound(order); steps > maxSteps {
		http.Error(w, fmt.Sprintf("the order could take %d steps to price", steps), http.StatusRequestEntityTooLarge)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), time.Second)
	defer cancel()
	answer, err := quote.Call(ctx, order)
	if err != nil {
		http.Error(w, "the rules failed: "+err.Error(), http.StatusUnprocessableEntity)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(answer); err != nil {
		log.Print(err)
	}
}

func newHandler(files fs.FS) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /tenants/{tenant}/quote", (&service{files: files}).serveQuote)
	return mux
}

func main() {
	folder := flag.String("rules", "tenants", "the folder that holds TENANT.ml for each tenant")
	address := flag.String("listen", "127.0.0.1:8080", "the address to listen on")
	flag.Parse()
	root, err := os.OpenRoot(*folder)
	if err != nil {
		log.Fatal(err)
	}
	server := http.Server{Addr: *address, Handler: newHandler(root.FS()), ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
