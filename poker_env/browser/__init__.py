"""The replayer, the explorer and the table, in a browser. The pages only draw what they are sent."""
