"""All that driftgate knows about mcpdrift, so that its users can switch: its files, its verdicts and its JSON."""
