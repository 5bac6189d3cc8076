# The tools of @modelcontextprotocol/server-filesystem 2026.8.31.
tools:
  read_file: [{kind: file, verb: read, path: path}]
  read_text_file: [{kind: file, verb: read, path: path}]
  read_media_file: [{kind: file, verb: read, path: path}]
  read_multiple_files: [{kind: file, verb: read, path: paths, list: true}]
  get_file_info: [{kind: file, verb: read, path: path}]
  list_directory: [{kind: file, verb: read, path: path}]
  list_directory_with_sizes: [{kind: file, verb: read, path: path}]
  directory_tree: [{kind: file, verb: read, path: path}]
  search_files: [{kind: file, verb: read, path: path}]
  write_file: [{kind: file, verb: write, path: path}]
  create_directory: [{kind: file, verb: write, path: path}]
  # Its result is a diff, which shows the file.
  edit_file:
    - {kind: file, verb: read, path: path}
    - {kind: file, verb: write, path: path}
  # What is moved can be read under its new name.
  move_file:
    - {kind: file, verb: read, path: source, tree: source}
    - {kind: file, verb: write, path: source, tree: source}
    - {kind: file, verb: write, path: destination, tree: source}
  list_allowed_directories: [{kind: administrative, verb: call}]
