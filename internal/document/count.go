package document

// Marks estimates how many values JSON or YAML text holds, without parsing it: no text has more than two
// for each mark, beside the first. `a: [b, c]` has three marks. Those within quotes count too, as does
// a \u escape, since a quoted text may itself be a document.
func Marks(text []byte) (marks int) {
	for i, c := range text {
		var next byte
		if i+1 < len(text) {
			next = text[i+1]
		}
		switch c {
		case ',', ':', '[', '{', '?', '#', '&', '!':
			marks++
		case '-':
			if next <= ' ' || next == '\\' || next > '~' {
				marks++
			}
		case '\\':
			if next == 'u' && i+3 < len(text) && text[i+2] == '0' && text[i+3] == '0' {
				marks++
			}
		}
	}
	return marks
}
