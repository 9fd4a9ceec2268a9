"""What every layer shares: counters, reasons, errors and the Profile."""
