package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const closing = `.SH FILES
.TP
.I /etc/default/beanpole
The service's address and flags. It overrides
.IR /etc/default/beanstalkd ,
which is read first.
.TP
.I /etc/beanpole.toml
The service's config file.
.TP
.I /var/lib/beanpole
The service's jobs.
.SH SEE ALSO
.I /usr/share/doc/beanpole
has the full manual, with the signals, exit codes and protocol.
`

// manPage returns one page for the server and all of its commands.
func manPage(root *cobra.Command, version string) []byte {
	root.InitDefaultHelpFlag()
	root.InitDefaultVersionFlag()

	var p page
	p.WriteString(".nr HY 0\n") // a flag or a variable must not be hyphenated
	fmt.Fprintf(&p, ".TH BEANPOLE 1 \"\" \"beanpole %s\"\n", roff(version))
	fmt.Fprintf(&p, ".SH NAME\nbeanpole \\- %s\n", roff(root.Short))
	p.WriteString(".SH SYNOPSIS\n.B beanpole\n[flags]\n.br\n.B beanpole\n.I COMMAND\n[flags]\n.SH DESCRIPTION\n")
	p.describe(root)
	p.WriteString(".SH COMMANDS\n")
	p.commands(root)
	p.WriteString(closing)
	return p.Bytes()
}

type page struct{ bytes.Buffer }

func (p *page) commands(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			fmt.Fprintf(p, ".SS \"%s\"\n", roff(parent.CommandPath()+" "+cmd.Use))
			p.describe(cmd)
			p.commands(cmd)
		}
	}
}

func (p *page) describe(cmd *cobra.Command) {
	for i, paragraph := range strings.Split(cmp.Or(cmd.Long, cmd.Short+"."), "\n\n") {
		if i > 0 {
			p.WriteString(".PP\n")
		}
		fmt.Fprintln(p, roff(paragraph))
	}
	if cmd.Example != "" {
		fmt.Fprintf(p, ".PP\n.EX\n%s\n.EE\n", roff(cmd.Example))
	}
	cmd.NonInheritedFlags().VisitAll(p.flag)
}

func (p *page) flag(f *pflag.Flag) {
	if f.Hidden {
		return
	}
	value, usage := pflag.UnquoteUsage(f)
	p.WriteString(".TP\n")
	if f.Shorthand != "" {
		fmt.Fprintf(p, `\fB\-%s\fR, `, f.Shorthand)
	}
	fmt.Fprintf(p, `\fB%s\fR`, roff("--"+f.Name))
	if f.NoOptDefVal == "" {
		fmt.Fprintf(p, ` \fI%s\fR`, roff(value))
	}
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	fmt.Fprintf(p, "\n%s\n", roff(usage))
}

// Left bare, these would be commands to roff, or be printed as typographic
// characters that a shell does not take.
var escapes = strings.NewReplacer(
	`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "\n.", "\n\\&.")

// roff escapes text, which may stand at the start of a line.
func roff(text string) string { return escapes.Replace("\n" + text)[1:] }
