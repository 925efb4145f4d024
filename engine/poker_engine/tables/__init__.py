"""Many hands at once: table options, and the arrays of tables that everything else is built on."""
