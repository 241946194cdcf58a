// Package child keeps the processes that work and supervise start from outliving them.
package child
