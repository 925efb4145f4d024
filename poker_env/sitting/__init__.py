"""A person's game at one table, whether it is shown in a terminal or in a browser. Internal."""
