package tasks

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A place is a host, in lower case, and a port. With no port it stands for them all.
type place struct{ host, port string }

// parsePlace reads HOST or HOST:PORT, with an IPv6 address in brackets.
func parsePlace(text string) (place, error) {
	if address, err := url.Parse("//" + text); err == nil && address.Host == text && !strings.HasSuffix(text, ":") {
		if p, ok := placeOf(address); ok {
			return p, nil
		}
	}
	return place{}, fmt.Errorf("%q is not HOST or HOST:PORT, such as api.example.com or [::1]:8080", text)
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// placeOf returns where a URL leads. It refuses a name that is not ASCII, which the transport would map to another.
func placeOf(address *url.URL) (_ place, ok bool) {
	host, port := address.Hostname(), cmp.Or(address.Port(), defaultPorts[address.Scheme])
	odd := func(c rune) bool {
		return c > unicode.MaxASCII || !isAlphanumeric(c) && !strings.ContainsRune("-._:", c)
	}
	if host == "" || strings.ContainsFunc(host, odd) || strings.Contains(host, ":") && address.Host[0] != '[' {
		return place{}, false
	}
	if port != "" {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil {
			return place{}, false
		}
		port = strconv.FormatUint(n, 10)
	}
	return place{strings.ToLower(host), port}, true
}

func (p place) String() string {
	return strings.TrimSuffix(net.JoinHostPort(p.host, p.port), ":")
}

func (p place) covers(target place) bool {
	return p.host == target.host && (p.port == "" || p.port == target.port)
}

// among reports whether one of the grants, as String writes them, covers p.
func (p place) among(grants []string) bool {
	return slices.Contains(grants, p.String()) || slices.Contains(grants, place{host: p.host}.String())
}

func (p place) loopback() bool { return p.host == "localhost" || net.ParseIP(p.host).IsLoopback() }

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// isToken reports whether text can be a method, or the name of a header.
func isToken(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool {
		return c > unicode.MaxASCII || !isAlphanumeric(c) && !strings.ContainsRune("!#$%&'*+-.^_`|~", c)
	})
}

// framing lists the headers that say where a request goes or ends, which are the transport's to write.
var framing = []string{"host", "content-length", "transfer-encoding", "connection", "upgrade", "te", "trailer"}

// checkHeader never repeats the value, which may be a secret.
func checkHeader(name, value string) error {
	switch lower := strings.ToLower(name); {
	case !isToken(name):
		return fmt.Errorf("%.60q cannot be the name of a header", name)
	case slices.Contains(framing, lower) || strings.HasPrefix(lower, "proxy-"):
		return fmt.Errorf("the header %.60s cannot be set", name)
	case strings.ContainsFunc(value, func(c rune) bool { return c < ' ' && c != '\t' || c == 0x7f }):
		return fmt.Errorf("the value of the header %.60s has a line break or another control character", name)
	}
	return nil
}
