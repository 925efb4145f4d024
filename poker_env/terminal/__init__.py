"""`poker play`: a sitting at the table, and the person's commands. Internal."""
