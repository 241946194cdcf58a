package replica

// rulesNote is what a node reports while its rules are not in force. Other nodes go by its words.
const rulesNote = "its policies or schedules are not those in force"

// Troubled names the members that do not answer, and those whose rules are not in force.
func (s *Status) Troubled() (missing, differing []string) {
	for _, c := range s.Concerns {
		if c.Silent {
			missing = append(missing, c.Name)
		} else if c.Note == rulesNote {
			differing = append(differing, c.Name)
		}
	}
	return missing, differing
}
