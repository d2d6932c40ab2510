package main

import (
	"fmt"
	"slices"
	"strings"
)

// table collects the samples of each cell, and prints their medians.
type table struct {
	// compares adds the ratio of the second column to the first.
	compares      bool
	rows, columns []string
	samples       map[[2]string][]float64
}

func (t *table) add(row, column string, sample float64) {
	progress("%s, %s: %.2f", row, column, sample)
	if t.samples == nil {
		t.samples = map[[2]string][]float64{}
	}
	if !slices.Contains(t.rows, row) {
		t.rows = append(t.rows, row)
	}
	if !slices.Contains(t.columns, column) {
		t.columns = append(t.columns, column)
	}
	cell := [2]string{row, column}
	t.samples[cell] = append(t.samples[cell], sample)
}

func (t *table) print(title string) {
	if len(t.rows) == 0 {
		return
	}
	heading := t.columns
	hasRatio := t.compares && len(t.columns) == 2
	if hasRatio {
		heading = append(slices.Clone(heading), "Ratio")
	}
	fmt.Printf("\n%s: medians, with the range in brackets\n\n| | %s |\n|---|%s\n", title, strings.Join(heading, " | "), strings.Repeat("---|", len(heading)))
	for _, row := range t.rows {
		var cells []string
		var medians []float64
		for _, column := range t.columns {
			sorted := slices.Sorted(slices.Values(t.samples[[2]string{row, column}]))
			if len(sorted) == 0 {
				cells = append(cells, "")
				continue
			}
			median := sorted[len(sorted)/2]
			medians = append(medians, median)
			cells = append(cells, fmt.Sprintf("%s (%s to %s)", rounded(median), rounded(sorted[0]), rounded(sorted[len(sorted)-1])))
		}
		if hasRatio && len(medians) == 2 && medians[0] > 0 {
			cells = append(cells, fmt.Sprintf("%.2f", medians[1]/medians[0]))
		}
		fmt.Printf("| %s | %s |\n", row, strings.Join(cells, " | "))
	}
}

func rounded(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}
