"""Several systems' translations made into one."""
