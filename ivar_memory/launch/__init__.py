"""Starting a real client with a bundle, where the agent left off."""
