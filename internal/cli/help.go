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
//
// No command sets a template: linking text/template keeps every exported
// method of the program, which adds megabytes to it and to its resident size.
func plainUsage(root *cobra.Command) {
	const noise = "[=true|false]"
	cobra.EnableCommandSorting = false
	standard := root.UsageFunc()
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		var text strings.Builder
		out := cmd.OutOrStderr()
		cmd.SetOut(&text)
		err := standard(cmd)
		cmd.SetOut(out)
		cmd.Print(strings.ReplaceAll(text.String(), noise, strings.Repeat(" ", len(noise))))
		return err
	})
}
