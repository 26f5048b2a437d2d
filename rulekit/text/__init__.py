"""How numbers and dates are written: one notation, inferred once and then parsed with."""
