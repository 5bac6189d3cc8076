//go:build unix

package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	writv1 "github.com/writ/writ/gen/writ/v1"
)

func (tr *trial) keepCheckpoint() {
	tr.await("a checkpoint", func() bool {
		conn := tr.replicas[len(tr.checkpoints)%replicas].conn
		reply, err := writv1.NewAuditServiceClient(conn).GetCheckpoint(tr.auditor, &writv1.GetCheckpointRequest{})
		if err == nil {
			tr.checkpoints = append(tr.checkpoints, reply.GetCheckpoint())
		}
		return err == nil
	})
}

// readStore ends each history with the request as it is stored.
func (tr *trial) readStore() {
	for _, f := range tr.flows {
		tr.await("a stored request", func() bool { return f.try(step{verb: readStore}, f.replica().conn) != unknown })
	}
}

// readLog exports and verifies the log, ends each history with its entries, and checks the budgets.
func (tr *trial) readLog() {
	t, dir := tr.t, tr.t.TempDir()
	export, keys, kept := filepath.Join(dir, "audit.jsonl"), filepath.Join(dir, "keys.json"), filepath.Join(dir, "checkpoint")
	t.Setenv("WRIT_ADDR", tr.replicas[0].front.addr())
	t.Setenv("WRIT_KEY", tr.auditorKey)
	writ(t, "audit", "export", "--out", export)
	writ(t, "keys", "export", "--out", keys)
	must(t, os.WriteFile(kept, []byte(tr.checkpoints[len(tr.checkpoints)-1]), 0o600))
	writ(t, "audit", "verify", export, "--keys", keys, "--checkpoint", kept)

	flows := map[string]*flow{}
	for _, f := range tr.flows {
		flows[f.digest] = f
	}
	file, err := os.Open(export)
	must(t, err)
	defer file.Close()
	events, ledger, rules := map[*flow][]string{}, tr.newLedger(), map[string]int{}
	var tree tree
	for lines := json.NewDecoder(file); lines.More(); {
		var entry struct{ Leaf json.RawMessage }
		if must(t, lines.Decode(&entry)); entry.Leaf == nil {
			continue
		}
		must(t, tree.add(entry.Leaf))
		var leaf leaf
		must(t, json.Unmarshal(entry.Leaf, &leaf))
		if strings.HasPrefix(leaf.Event, "rule_") {
			if rules[leaf.Rule+" "+leaf.Name]++; rules[leaf.Rule+" "+leaf.Name] > 1 {
				t.Errorf("no fault changes the rules, and yet one was logged again: %s", entry.Leaf)
			}
			continue
		}
		if p := ledger.payments[leaf.ActionDigest]; p != nil {
			ledger.enter(p, leaf)
			continue
		}
		f := flows[leaf.ActionDigest]
		if f == nil {
			t.Fatalf("no flow made the entry %s", entry.Leaf)
		}
		if f.saw(leaf.RequestID); leaf.Event != "refused" {
			events[f] = append(events[f], leaf.Event)
		}
	}
	for _, f := range tr.flows {
		f.history.add(step{verb: readLog}, fmt.Sprint(events[f]), tr.clock.Add(1), tr.clock.Add(1))
	}
	ledger.close()
	for _, checkpoint := range tr.checkpoints {
		must(t, tree.extends(checkpoint))
	}
	tr.add("log entries", int(tree.size))
	tr.add("checkpoints", len(tr.checkpoints))
}

// tree is the log's Merkle tree, built again so that one pass serves every checkpoint.
type tree struct {
	size   int64
	hashes []tlog.Hash
}

func (t *tree) ReadHashes(indexes []int64) (hashes []tlog.Hash, _ error) {
	for _, i := range indexes {
		hashes = append(hashes, t.hashes[i])
	}
	return hashes, nil
}

func (t *tree) add(leaf []byte) error {
	hashes, err := tlog.StoredHashes(t.size, leaf, t)
	t.size, t.hashes = t.size+1, append(t.hashes, hashes...)
	return err
}

func (t *tree) extends(checkpoint string) error {
	lines := strings.Split(checkpoint, "\n")
	size, err := strconv.ParseInt(lines[1], 10, 64)
	if err != nil || size > t.size {
		return fmt.Errorf("the log has %d entries, and a checkpoint had %s", t.size, lines[1])
	}
	if root, err := tlog.TreeHash(size, t); err != nil || root.String() != lines[2] {
		return fmt.Errorf("the first %d entries changed after their checkpoint", size)
	}
	return nil
}
