package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

func heading(title string) { fmt.Printf("## %s\n\n", title) }

// table prints Markdown. The header's cells are separated by " | ".
func table(header string, rows [][]string) {
	fmt.Printf("| %s |\n%s|\n", header, strings.Repeat("|---", strings.Count(header, " | ")+1))
	for _, row := range rows {
		fmt.Printf("| %s |\n", strings.Join(row, " | "))
	}
	fmt.Println()
}

func serverTable(contenders []*contender) {
	var rows [][]string
	for _, c := range contenders {
		rows = append(rows, []string{
			c.name, count(c.clauses), duration(c.cpu.median()), c.cpu.spread(), number(c.rate.median()),
			duration(c.p50.median()), duration(c.p99.median()), number(c.rss.median()) + " MiB",
		})
	}
	table("Server | Clauses | CPU a decision | Spread | Calls a second | p50 | p99 | Memory", rows)
}

// spread is the range of the rounds, as a part of their median.
func (s series) spread() string {
	return fmt.Sprintf("%.0f%%", 100*(slices.Max(s)-slices.Min(s))/s.median())
}

func goals(rows ...[]string) { table("Measure | Ratio | Goal | Result", rows) }

func goal(measure, value, want string, met bool) []string {
	if met {
		return []string{measure, value, want, "met"}
	}
	return []string{measure, value, want, "missed"}
}

func atLeast(measure string, ratio, least float64) []string {
	return goal(measure, times(ratio), fmt.Sprintf("at least %.3g×", least), ratio >= least)
}

func atMost(measure string, ratio, most float64) []string {
	return goal(measure, times(ratio), fmt.Sprintf("at most %.3g×", most), ratio <= most)
}

func below(measure string, ratio float64) []string {
	return goal(measure, times(ratio), "below 1×", ratio < 1)
}

// noGoal is a ratio that is only reported.
func noGoal(measure string, ratio float64) []string { return []string{measure, times(ratio), "", ""} }

func cpuRatio(a, b *contender) float64 { return a.cpu.over(b.cpu) }

func times(ratio float64) string { return number(ratio) + "×" }

// number has three significant digits.
func number(v float64) string {
	switch size := math.Abs(v); {
	case size < 10:
		return fmt.Sprintf("%.2f", v)
	case size < 100:
		return fmt.Sprintf("%.1f", v)
	}
	unit := math.Pow(10, math.Floor(math.Log10(math.Abs(v)))-2)
	return count(int(math.Round(v/unit) * unit))
}

// count groups thousands, and is empty for none.
func count(n int) string {
	switch {
	case n == 0:
		return ""
	case n < 1000:
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

func duration(micros float64) string {
	switch {
	case micros < 1:
		return number(micros*1000) + " ns"
	case micros < 1000:
		return number(micros) + " µs"
	}
	return number(micros/1000) + " ms"
}
