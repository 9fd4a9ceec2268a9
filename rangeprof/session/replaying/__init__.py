"""The replay's process, and running jobs in it."""
