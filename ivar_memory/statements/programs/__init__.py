"""The project's own programs, and the subcommands and flags that their code declares."""
