"""Running a program with agents inside it, until its frame is captured."""
