"""What an agent is given without asking: the brief, recalled pages and standing context."""
