"""Plans passes and runs them. It knows workloads and counter sources, and no API."""
