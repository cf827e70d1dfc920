"""The checks of `doctor`. Each one yields `Problem`s."""
