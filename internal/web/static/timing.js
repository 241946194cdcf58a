// The page's times, in milliseconds. The tests serve shorter ones in place of this file.

export const INTERVAL = 2000; // between an answer and the next question
export const LATE = 2000; // after which an answer is overdue, and the figures count as old
export const PATIENCE = 8000; // for the overview, which a working server gives at once
export const SETTLING = 500; // in which nobody can have meant to click on what has just moved
