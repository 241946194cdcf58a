package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"beanpole/internal/config"
	"beanpole/internal/config/access"
	"beanpole/internal/config/options"
	"beanpole/internal/config/rules"
	"beanpole/tube"
)

func checkCommand() *cobra.Command {
	o := options.Defaults()
	var samplePath string
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Validate a config file, and show when its schedules run",
		Long: `Check reads a config file as the server would. It prints the policies, the pools,
each schedule's next runs and the access rules, or else the line and the cause of each fault.

With --sample, it prints instead what each policy makes of a job's body: its key, its
duplicates, its group, or where a path stops. It also says if removing the job would
strand a Laravel batch or a ShouldBeUnique lock.`,
		Example: `  beanpole check /etc/beanpole.toml
  beanpole peek 12 --body | beanpole check /etc/beanpole.toml --sample -`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := options.ReadVariables(cmd.Flags()); err != nil {
				return usageError{err}
			}
			file, err := config.Read(args[0], o.MaxJobSize)
			if err != nil {
				return err
			}
			text := describeRules(file, time.Now())
			if cmd.Flags().Changed("sample") {
				body, err := readSample(samplePath, cmd.InOrStdin())
				if err != nil {
					return err
				}
				text = describeSample(file, body)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text)
			return err
		},
	}
	o.RegisterMaxJobSize(cmd.Flags())
	cmd.Flags().StringVar(&samplePath, "sample", "", "try the policies on the job's body in `FILE`; - is standard input")
	return cmd
}

// writeSetting writes one indented row of a section.
func writeSetting(w io.Writer, name, format string, args ...any) {
	fmt.Fprintf(w, "  %-*s %s\n", len("group_concurrency"), name, fmt.Sprintf(format, args...))
}

func describeRules(set config.File, now time.Time) string {
	const runs = 3
	var text strings.Builder
	for i, policy := range set.Policies {
		describePolicy(&text, &policy, set.Origins[i])
	}
	for _, pool := range set.Pools {
		describePool(&text, pool)
	}
	for _, s := range set.Schedules {
		fmt.Fprintf(&text, "schedule %s\n", s.Name)
		writeSetting(&text, "cron", "%s (%s)", s.Times, s.Times.Zone())
		writeSetting(&text, "puts", "%d bytes into %s, priority %d, ttr %d", len(s.Body), s.Tube, s.Priority, s.TTR)
		for n, at := 0, s.Times.Next(now); n < runs && !at.IsZero(); n, at = n+1, s.Times.Next(at) {
			writeSetting(&text, "next", "%s", at.Format("Mon 2006-01-02 15:04:05 -07:00"))
		}
	}
	for _, rule := range set.Access {
		fmt.Fprintf(&text, "access %s\n", rule.Match)
		writeSetting(&text, "clients", "%s", describeClients(rule))
		writeSetting(&text, "allow", "%s", strings.ReplaceAll(rule.Rights.String(), " or ", ", "))
	}
	if len(set.Access) == 0 {
		text.WriteString("There are no access rules, so every client may do everything.\n")
	} else {
		text.WriteString("Whatever these access rules do not allow is denied.\n")
	}
	return text.String() + "The file is valid.\n"
}

// writeHeading says why there is a policy, if the file has no section for it.
func writeHeading(w io.Writer, policy *tube.Policy, origin config.Origin) {
	fmt.Fprintf(w, "tube %s%s\n", policy.Match, map[config.Reason]string{
		config.OtherTubes:   " (all other tubes, by [defaults])",
		config.FailureTubes: " (these keep failed jobs, so they take no default that removes or refuses a job)",
		config.TargetTube:   " (jobs are sent here, so it takes no default for dead_letter or expire_after, and keeps its sources' history)",
	}[origin.Reason])
}

func describePolicy(w io.Writer, policy *tube.Policy, origin config.Origin) {
	writeHeading(w, policy, origin)
	for key, value := range rules.Settings(policy) {
		switch key {
		case "match", "named_groups":
			continue
		case "unique_by", "group_by":
			value = fmt.Sprintf("%q", value) // the only ones that may hold any character
		}
		if slices.Contains(origin.Defaults, key) {
			value += " (from [defaults])"
		}
		writeSetting(w, key, "%s", value)
	}
	for _, group := range policy.NamedGroups {
		var limits []string
		if group.Concurrency > 0 {
			limits = append(limits, fmt.Sprint("concurrency ", group.Concurrency))
		}
		if group.Rate > 0 {
			limits = append(limits, "rate "+rules.FormatRate(group.Rate, group.Period))
		}
		if group.MaxJobs > 0 {
			limits = append(limits, fmt.Sprint("max_jobs ", group.MaxJobs))
		}
		writeSetting(w, "group", "%q has %s", group.Name, strings.Join(limits, ", "))
	}
}

func describePool(w io.Writer, pool tube.Pool) {
	fmt.Fprintf(w, "pool %s\n", pool.Name)
	for i, entry := range pool.Tubes {
		if pool.Weights == nil {
			writeSetting(w, fmt.Sprint("rank ", i+1), "%s", entry)
		} else {
			writeSetting(w, fmt.Sprint("weight ", pool.Weights[i]), "%s", entry)
		}
	}
}

func describeClients(rule access.Rule) string {
	var conditions []string
	if rule.Unix {
		conditions = append(conditions, "on the unix socket")
	}
	if rule.Network.IsValid() {
		conditions = append(conditions, "in "+rule.Network.String())
	}
	if rule.Certificate != "" {
		conditions = append(conditions, fmt.Sprintf("with a certificate for %q", rule.Certificate))
	}
	return strings.Join(conditions, " and ")
}
