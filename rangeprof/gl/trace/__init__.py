"""Playing an apitrace file as a program, for the recorder to capture like any other."""
