package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// What a tool does with a repository. Its folder does not show that: a diff leaves out most of the files there,
// and a commit may hold one that is long gone.
const (
	gitNames    = "names"
	gitUnstaged = "unstaged"
	gitStaged   = "staged"
	gitDiff     = "diff"
	gitShow     = "show"
	gitAdd      = "add"

	gitTime = 30 * time.Second
)

var gitUses = []string{gitNames, gitUnstaged, gitStaged, gitDiff, gitShow, gitAdd}

// repository returns the map's name for a repository. Git runs programs that a repository's settings name, so
// neither the proxy nor the server is let into one that the agent may have made.
func (m Map) repository(dir string) (string, error) {
	if asked, err := os.Stat(dir); err == nil && filepath.IsAbs(dir) {
		for _, name := range m.repositories {
			if listed, err := os.Stat(name); err == nil && os.SameFile(asked, listed) {
				return name, nil
			}
		}
	}
	return "", fmt.Errorf("%.200q is not one of the map's repositories, which are %q", dir, m.repositories)
}

// pin writes a revision as its commit's id. It refuses one for a blob or a tree, which does not say where its
// files were. If file is set, ":PATH" may follow.
func pin(ctx context.Context, repository, revision string, file bool) (string, error) {
	name, inside, hasPath := strings.Cut(revision, ":")
	out, err := git(ctx, repository, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		return "", err
	}
	id := strings.TrimSpace(out)
	switch {
	case id == "" || strings.Trim(id, "0123456789abcdef") != "" || hasPath && !file:
		return "", fmt.Errorf("the revision %.200q does not name a commit", revision)
	case climbs(inside):
		return "", fmt.Errorf(`the revision %.200q must be written without ".."`, revision)
	case hasPath:
		return id + ":" + path.Clean("/" + inside)[1:], nil
	}
	return id, nil
}

// touched asks git for the files whose content a settled call would show or stage, from the repository's top.
func (r rule) touched(ctx context.Context, repository string, args arguments) ([]string, error) {
	var of, named []string
	if r.of != "" {
		var err error
		if of, err = args.texts(r.of, r.git == gitAdd); err != nil {
			return nil, err
		}
	}
	command := []string{"diff", "--name-only", "-z", "--no-renames"}
	switch r.git {
	case gitNames:
		return nil, nil
	case gitStaged:
		command = append(command, "--cached")
	case gitDiff:
		command = append(command, of[0], "--")
	case gitShow:
		if _, file, ok := strings.Cut(of[0], ":"); ok {
			return []string{file}, nil
		}
		command = slices.Concat([]string{"diff-tree"}, command[1:],
			[]string{"-r", "--root", "--no-commit-id", "--diff-merges=first-parent", of[0], "--"})
	case gitAdd:
		command = append([]string{"ls-files", "-z", "--modified", "--others", "--exclude-standard", "--"}, of...)
		// A file that git ignores is not listed, and some servers add it all the same.
		for _, name := range of {
			if inside, err := filepath.Rel(repository, name); err == nil {
				name = inside
			}
			if name = path.Clean(filepath.ToSlash(name)); name != "." && name[0] != ':' {
				named = append(named, name)
			}
		}
	}
	out, err := git(ctx, repository, command...)
	if strings.Count(out, "\x00") > maxActions {
		return nil, errTooMany
	}
	return append(named, strings.FieldsFunc(out, func(r rune) bool { return r == 0 })...), err
}

func git(ctx context.Context, repository string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTime)
	defer cancel()
	//nolint:gosec // What a client wrote stands after the end of the options.
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-c", "core.fsmonitor="}, args...)...)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = repository, &complaint, grace
	// In a folder below the top, git's names would start from somewhere else.
	cmd.Env = append(environment(), "GIT_DIR="+filepath.Join(repository, ".git"), "GIT_WORK_TREE="+repository)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git cannot say which files that touches: %w: %.200s",
			err, bytes.TrimSpace(complaint.Bytes()))
	}
	return string(out), nil
}
