# The tools of mcp-server-git 2026.10.19. Each is a call, and a read of the files that it would show or stage.
tools:
  git_status: &names
    - &call {kind: administrative, verb: call}
    - {kind: file, verb: read, path: repo_path, git: names}
  git_log: *names
  git_branch: *names
  git_create_branch: *names
  git_checkout: *names
  git_reset: *names
  git_diff_unstaged: [*call, {kind: file, verb: read, path: repo_path, git: unstaged}]
  git_diff_staged: &staged [*call, {kind: file, verb: read, path: repo_path, git: staged}]
  git_commit: *staged
  git_diff: [*call, {kind: file, verb: read, path: repo_path, git: diff, of: target}]
  git_show: [*call, {kind: file, verb: read, path: repo_path, git: show, of: revision}]
  git_add: [*call, {kind: file, verb: read, path: repo_path, git: add, of: files}]
