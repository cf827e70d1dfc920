"""The index: a rebuildable SQLite copy of the pages, their anchors and their drift."""
