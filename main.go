// Beanpole is a work-queue server that speaks the beanstalk protocol.
package main

import (
	"os"

	"beanpole/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
