package document

import "strings"

// longestWord bounds what is compared: nothing longer is a slip for a word of the format.
const longestWord = 32

// nearest returns the word that typed is most likely a slip for.
func nearest(typed string, words []string) (string, bool) {
	if len(typed) > longestWord {
		return "", false
	}
	typed = strings.ToLower(strings.TrimSpace(typed))
	best, fewest := "", longestWord
	for _, word := range words {
		allowed := min(1+len(word)/5, 3)
		if max(len(typed)-len(word), len(word)-len(typed)) > allowed {
			continue
		}
		if n := edits(typed, word); n <= allowed && n < fewest {
			best, fewest = word, n
		}
	}
	return best, best != ""
}

// edits counts the insertions, deletions, changes and swaps of neighbours that turn typed into word.
func edits(typed, word string) int {
	var before, previous, row [longestWord + 1]uint8
	for j := range row {
		row[j] = uint8(j)
	}
	for i := range len(typed) {
		before, previous = previous, row
		row[0] = uint8(i + 1)
		for j := range len(word) {
			change := previous[j]
			if typed[i] != word[j] {
				change++
			}
			row[j+1] = min(change, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && typed[i] == word[j-1] && typed[i-1] == word[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return int(row[len(word)])
}
