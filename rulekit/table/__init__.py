"""A table, interpreted once: columns, roles, the target, codes and conditions."""
