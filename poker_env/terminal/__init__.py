"""`poker play` in a terminal: the window, the transcript and the typed commands. Internal."""
