"""What the index knows of the code: each page's anchors, and whether it has drifted."""
