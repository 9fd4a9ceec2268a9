"""Results as text. Reports are functions of a Profile, and need no GPU."""
