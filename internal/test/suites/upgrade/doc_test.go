// Package upgrade_test replaces the program of running servers with SIGUSR2.
package upgrade_test
