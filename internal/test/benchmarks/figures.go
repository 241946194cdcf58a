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
	return [2]figures{medianFigures(rounds[0]), medianFigures(rounds[1])}, nil
}

// repeatRounds is alternate for one measurement.
func (l *lab) repeatRounds(measure func() (figures, error)) (medians figures, err error) {
	rounds := make([]figures, l.rounds)
	for i := range rounds {
		if rounds[i], err = measure(); err != nil {
			return nil, err
		}
	}
	return medianFigures(rounds), nil
}

func medianFigures(rounds []figures) (medians figures) {
	for i := range rounds[0] {
		var values []float64
		for _, f := range rounds {
			values = append(values, f[i])
		}
		medians = append(medians, median(values))
	}
	return medians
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
