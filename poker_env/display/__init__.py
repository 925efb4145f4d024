"""Tables and hands, drawn and told for people. Internal."""
