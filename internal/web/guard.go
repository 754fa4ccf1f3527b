package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// contentPolicy lets the page load its own files and call its own API. It also has the browser refuse any assignment
// of a string as HTML, so that a slip in the page's code could still not turn a user's text into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// guard keeps out other sites' pages: those that call this address, by their Origin, and those that have pointed a name
// of their own at it, by their Host.
func (s *Server) guard(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case !s.answersTo(r):
			s.fail(w, r, refuse(http.StatusForbidden, "wrong-host",
				"this server does not answer to the host %q; --allow-host adds one", r.Host))
		case !sameOrigin(r):
			s.fail(w, r, refuse(http.StatusForbidden, "wrong-origin", "requests from other sites are refused"))
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// answersTo ignores the port, which a tunnel or a container may change.
func (s *Server) answersTo(r *http.Request) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	if address, err := netip.ParseAddr(name); err == nil {
		own, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if address.IsLoopback() || own != nil && own.AddrPort().Addr().Unmap() == address {
			return true
		}
	}
	named := func(host string) bool { return strings.EqualFold(host, name) }
	return named("localhost") || slices.ContainsFunc(s.Hosts, named)
}

// sameOrigin allows either scheme, as there may be a proxy in front that speaks TLS.
func sameOrigin(r *http.Request) bool {
	return !slices.ContainsFunc(r.Header.Values("Origin"), func(origin string) bool {
		return !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host)
	})
}

// authorise compares digests, so that the time taken tells nothing of the token, not even its length.
func (s *Server) authorise(next http.Handler) http.HandlerFunc {
	want := sha256.Sum256([]byte(s.Token))
	return func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(token))
		if token == "" || !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			w.Header().Set("WWW-Authenticate", `Bearer realm="tarry"`)
			s.fail(w, r, refuse(http.StatusUnauthorized, "wrong-token", "send the server's token as Authorization: Bearer TOKEN"))
			return
		}
		next.ServeHTTP(w, r)
	}
}
