package suite

import (
	"encoding/xml"
	"io"
)

// JUnit gathers results as JUnit XML, with one test suite a file. A nil JUnit gathers nothing.
type JUnit struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	File    string      `xml:"file,attr"`
	Line    int         `xml:"line,attr,omitempty"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
	Skipped *junitFault `xml:"skipped"`
}

type junitFault struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// AddResult records a case that ran.
func (j *JUnit) AddResult(file string, c Case, r Result) {
	entry := junitCase{Name: c.Name, File: file, Line: c.Line}
	if r.NotReplayed != "" {
		entry.Skipped = &junitFault{Message: r.NotReplayed}
	} else if !r.Passed {
		entry.Failure = &junitFault{
			Message: "expected " + c.Want.String() + ", got " + r.Got.String(), Text: r.Got.Reason,
		}
	}
	j.add(entry)
}

// AddProblem records what kept a file or a case from running.
func (j *JUnit) AddProblem(file string, p *Problem) {
	j.add(junitCase{Name: "(not run)", File: file, Line: int(p.Pos.Line), Error: &junitFault{Message: p.Message}})
}

func (j *JUnit) add(c junitCase) {
	if j == nil {
		return
	}
	if len(j.Suites) == 0 || j.Suites[len(j.Suites)-1].Name != c.File {
		j.Suites = append(j.Suites, &junitSuite{Name: c.File})
	}
	s := j.Suites[len(j.Suites)-1]
	c.Class = c.File
	s.Cases = append(s.Cases, c)
	for _, counts := range []*junitCounts{&j.junitCounts, &s.junitCounts} {
		counts.Tests++
		if c.Failure != nil {
			counts.Failures++
		}
		if c.Error != nil {
			counts.Errors++
		}
	}
}

// Write writes the report.
func (j *JUnit) Write(w io.Writer) error {
	text, err := xml.MarshalIndent(j, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}
