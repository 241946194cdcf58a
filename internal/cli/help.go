package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// addGroup adds commands under a heading of the root's help, in the order given.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// plainUsage drops the [=true|false] that pflag prints after every switch.
func plainUsage(root *cobra.Command) {
	const noise = "[=true|false]"
	cobra.EnableCommandSorting = false
	cobra.AddTemplateFunc("plain", strings.NewReplacer(noise, strings.Repeat(" ", len(noise))).Replace)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsages | plain"))
}
