"""What any program needs: errors, files, text, processes and the person's own folders."""
