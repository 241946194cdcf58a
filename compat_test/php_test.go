package compat_test

import "testing"

// A phpStack is an interpreter with its Laravel, Pheanstalk and Symfony Messenger.
type phpStack struct{ library }

func newPHPStack(name, interpreter string) phpStack {
	return phpStack{newLibrary(name, interpreter, "-r",
		`require "Illuminate/autoload.php"; require "Pheanstalk/autoload.php"; new PDO("sqlite::memory:");`)}
}

var (
	// stablePHP has the clients of Debian's stable release.
	stablePHP = newPHPStack("stable PHP", "php")
	// currentPHP has the far newer ones that scripts/setup-current-php unpacks.
	currentPHP = newPHPStack("current PHP", "../.tools/current-php/bin/php")
)

// onEachPHP runs a test of what the docs say about PHP. The outcome depends on the
// client, not on the kind of server, so a cluster gets only the stable stack.
func onEachPHP(t *testing.T, test func(*testing.T, phpStack)) {
	t.Helper()
	t.Parallel()
	stacks := []phpStack{stablePHP}
	if *through == "" {
		stacks = append(stacks, currentPHP)
	}
	for _, php := range stacks {
		t.Run(php.name, func(t *testing.T) {
			php.need(t)
			test(t, php)
		})
	}
}
