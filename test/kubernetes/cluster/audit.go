//go:build linux

package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	auditPolicyFile = "audit-policy.yaml"
	auditPolicy     = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
  - level: Metadata
    verbs: [create, update, patch, delete, deletecollection]
`
)

// Write is a request to change something, whether or not it succeeded.
// TokenReviews and the like count too, since their verb is create.
type Write struct {
	Time        time.Time
	User        string
	UserAgent   string
	Verb        string
	Group       string
	Resource    string
	Subresource string
	Namespace   string
	// Name is empty for a create that left the name to generateName.
	Name string
	Code int
}

// auditEvent is the part of a line of the audit log that a Write is made from.
type auditEvent struct {
	RequestReceivedTimestamp time.Time
	User                     struct{ Username string }
	UserAgent                string
	Verb                     string
	ObjectRef                struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus           struct{ Code int }
}

// Writes returns every write since the cluster started, in the order that they
// finished. A watcher can see a write just before it is listed here.
func (c *Cluster) Writes() ([]Write, error) {
	content, err := os.ReadFile(c.auditLog())
	if err != nil {
		return nil, fmt.Errorf("reading the audit log: %w", err)
	}
	// The API server may be halfway through the last line.
	content = content[:bytes.LastIndexByte(content, '\n')+1]

	var writes []Write
	for line := range bytes.Lines(content) {
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("parsing line %d of the audit log: %w", len(writes)+1, err)
		}
		writes = append(writes, Write{
			Time:        event.RequestReceivedTimestamp,
			User:        event.User.Username,
			UserAgent:   event.UserAgent,
			Verb:        event.Verb,
			Group:       event.ObjectRef.APIGroup,
			Resource:    event.ObjectRef.Resource,
			Subresource: event.ObjectRef.Subresource,
			Namespace:   event.ObjectRef.Namespace,
			Name:        event.ObjectRef.Name,
			Code:        event.ResponseStatus.Code,
		})
	}
	return writes, nil
}

func (c *Cluster) auditLog() string { return filepath.Join(c.dir.logs(), "audit.jsonl") }
