package harness

import (
	"io"
	"net/http"
	"strconv"
	"strings"
)

// Samples is one scrape. A key is a series as it was written, with its labels in order of name.
type Samples map[string]float64

// Scrape reads /metrics at a host and port, with the token if there is one.
func (c *Carrier) Scrape(address string) Samples {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, "http://"+address+"/metrics", nil)
	c.must(err)
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := http.DefaultClient.Do(request)
	c.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if c.must(err); response.StatusCode != http.StatusOK {
		c.t.Fatalf("/metrics answers %s: %s", response.Status, text)
	}
	samples := Samples{}
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, "#") {
			gap := strings.LastIndexByte(line, ' ')
			samples[line[:gap]], err = strconv.ParseFloat(strings.TrimSpace(line[gap:]), 64)
			c.must(err)
		}
	}
	return samples
}

// Sum adds up the series of a metric that have all the labels, each given as NAME=VALUE.
func (s Samples) Sum(metric string, labels ...string) (sum float64) {
	for series, value := range s {
		name, _, _ := strings.Cut(series, "{")
		matches := name == metric
		for _, label := range labels {
			key, text, _ := strings.Cut(label, "=")
			matches = matches && strings.Contains(series, key+"="+strconv.Quote(text))
		}
		if matches {
			sum += value
		}
	}
	return sum
}
