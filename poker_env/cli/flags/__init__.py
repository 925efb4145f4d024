"""Each command's flags. These modules import nothing heavy, so that `poker --help` is quick."""
