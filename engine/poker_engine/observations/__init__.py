"""What a seat sees: as a flat vector, as typed views and as text."""
