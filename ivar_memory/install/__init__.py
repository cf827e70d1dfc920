"""Setting a repository up: `init`, `sync`, and editing the settings of agent clients."""
