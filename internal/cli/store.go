package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/writ/writ/internal/document/credential"
	"github.com/writ/writ/internal/store"
	"github.com/writ/writ/internal/store/locate"
)

const maxReasonBytes = 4 << 10

// storeFlags is for the commands that work on a server's store directly.
type storeFlags struct {
	dataFlag
	Store string `placeholder:"URL" help:"The store, as the server is given it; SQLite in the data directory by default."`
}

// withStore runs use on a store that a server has used. A change to any other would seem to work, and do nothing.
func (f storeFlags) withStore(ctx context.Context, use func(*store.Store) error) (err error) {
	const advice = "give the --data or --store that the server has"
	address := cmp.Or(f.Store, locate.Default(f.Data))
	if path, ok := strings.CutPrefix(address, "sqlite:"); ok {
		path = strings.TrimPrefix(path, "//")
		if info, err := os.Stat(path); errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0 {
			return fmt.Errorf("there is no store at %s: %s", path, advice)
		}
	}
	db, err := locate.Open(ctx, address)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if claimed, err := db.View(ctx).Claimed(); err != nil || !claimed {
		return cmp.Or(err, errors.New("no server has ever used that store: "+advice))
	}
	return use(db)
}

type reasonFlag struct {
	Reason string `placeholder:"TEXT" help:"Why, for the audit log."`
}

// operator names the user of this process, with a colon that no principal's name can hold.
func (f reasonFlag) operator() (store.Operator, error) {
	if len(f.Reason) > maxReasonBytes || !utf8.ValidString(f.Reason) {
		return store.Operator{}, errors.New("--reason must be UTF-8 text of at most 4 KiB")
	}
	if what, found := credential.InText(f.Reason); found {
		return store.Operator{}, fmt.Errorf("--reason holds what looks like %s, which the audit log must not keep", what)
	}
	name := strconv.Itoa(os.Getuid())
	if u, err := user.Current(); err == nil {
		name = strings.ToValidUTF8(u.Username, "?")
	}
	return store.Operator{Name: "operator:" + name, Reason: f.Reason, At: time.Now()}, nil
}
