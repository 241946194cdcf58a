package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
)

// figures are what one round measured, in an order that its measurement knows.
type figures []float64

// alternate runs two measurements in turn, with each going first in every other
// round, and returns the medians of their figures.
func (l *lab) alternate(measure func(side int) (figures, error)) (medians [2]figures, err error) {
	var rounds [2][]figures
	for round := range l.rounds {
		for turn := range 2 {
			side := (round + turn) % 2
			f, err := measure(side)
			if err != nil {
				return medians, err
			}
			rounds[side] = append(rounds[side], f)
		}
	}
	for side := range 2 {
		for i := range rounds[side][0] {
			var values []float64
			for _, f := range rounds[side] {
				values = append(values, f[i])
			}
			medians[side] = append(medians[side], median(values))
		}
	}
	return medians, nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// number writes a figure with three digits, or all that it has before the point.
func number(x float64) string {
	switch {
	case x >= 100:
		return count(int(math.Round(x)))
	case x >= 10:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.2f", x)
}

func count(n int) string { return humanize.Comma(int64(n)) }

func ratio(a, b float64) string { return number(a/b) + "x" }
