package target

// AddName adds another path of a file to its folded aliases, with all that the path would be called as a target.
func (a *Aliases) AddName(path string, w *Workspace) error {
	name, err := AppendFolded(nil, path, false)
	if err != nil {
		return err
	}
	a.add(name)
	if n := HomeLength(name); n > 0 {
		a.add(a.join(Home, name[n:]))
	}
	a.AddFolded(name, w)
	return nil
}
